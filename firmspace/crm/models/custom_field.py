from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models.values import validate_name
from firmspace.core.scoping import CompanyOwned

MAX_CHOICES = 200


def validate_choices(choices: Any) -> None:
    if not isinstance(choices, list) or not all(
        isinstance(choice, str) and 0 < len(choice.strip()) <= 200 for choice in choices
    ):
        raise ValidationError(_("Each choice is a text of up to 200 characters."), "invalid")
    if len(choices) > MAX_CHOICES:
        message = _("A field can have %(limit)d choices at most.")
        raise ValidationError(message, "too_many_choices", {"limit": MAX_CHOICES})


class CustomField(CompanyOwned):
    """Gives one name in a record's `custom` a label and a type. A name can do without one."""

    class On(models.TextChoices):
        DEAL = "deal", _("Deals")
        CONTACT = "contact", _("Contacts")

    class Kind(models.TextChoices):
        TEXT = "text", _("Text")
        NUMBER = "number", _("Number")
        DATE = "date", _("Date")
        BOOLEAN = "boolean", _("Yes or no")
        CHOICE = "choice", _("Choice")

    on = models.CharField(_("on"), max_length=10, choices=On, default=On.DEAL)
    name = models.CharField(
        _("name"),
        max_length=64,
        validators=[validate_name],
        help_text=_("For messages and the API, such as “region”. It cannot be changed later."),
    )
    label = models.CharField(_("label"), max_length=100, help_text=_("What the pages call it."))
    kind = models.CharField(_("type"), max_length=10, choices=Kind, default=Kind.TEXT)
    choices = models.JSONField(
        _("choices"), default=list, blank=True, validators=[validate_choices]
    )

    class Meta:
        verbose_name = _("custom field")
        verbose_name_plural = _("custom fields")
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["company", "on", "name"], name="custom_field_name")
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def path(self) -> str:
        """As messages, conditions and date triggers name it."""
        return f"{'deal' if self.on == self.On.DEAL else 'customer'}.custom.{self.name}"

    @classmethod
    def for_record(cls, record: Any, company_id: int) -> models.QuerySet["CustomField"]:
        return cls.objects.of(company_id).filter(on=record._meta.model_name)
