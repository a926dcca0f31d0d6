from typing import Any

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from firmspace.core.scoping import CompanyOwned
from firmspace.crm.validators import validate_address, validate_custom, validate_vat_id


def unique_external_id(name: str) -> models.UniqueConstraint:
    is_given = ~models.Q(external_id="")
    return models.UniqueConstraint(fields=["company", "external_id"], condition=is_given, name=name)


class Contact(CompanyOwned):
    name = models.CharField(_("name"), max_length=300)
    salutation = models.CharField(_("salutation"), max_length=100, blank=True)
    first_name = models.CharField(_("first name"), max_length=140, blank=True)
    last_name = models.CharField(_("last name"), max_length=140, blank=True)
    organisation = models.CharField(_("organisation"), max_length=300, blank=True)
    email = models.CharField(
        _("e-mail address"), max_length=254, blank=True, validators=[validate_address]
    )
    phone = models.CharField(_("phone"), max_length=100, blank=True)
    address = models.TextField(_("postal address"), max_length=1000, blank=True)
    vat_id = models.CharField(_("VAT id"), max_length=30, blank=True, validators=[validate_vat_id])
    email_opt_out = models.BooleanField(_("wants no e-mail from rules"), default=False)
    external_id = models.CharField(_("external id"), max_length=200, blank=True)
    custom = models.JSONField(default=dict, blank=True, validators=[validate_custom])
    # When their latest e-mail arrived that was neither an automatic reply nor a bounce.
    last_replied_at = models.DateTimeField(_("last reply"), null=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("contact")
        verbose_name_plural = _("contacts")
        constraints = [unique_external_id("contact_external_id")]
        indexes = [models.Index(Lower("email"), "company", name="contacts_by_address")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/contacts/{self.pk}/"


def contact_link(
    label: Any, on_delete: Any, related_name: str, *, blank: bool = True
) -> "models.ForeignKey[Any, Contact | None]":
    options: dict[str, Any] = {"null": True, "blank": blank, "related_name": related_name}
    return models.ForeignKey("crm.Contact", on_delete, verbose_name=label, **options)
