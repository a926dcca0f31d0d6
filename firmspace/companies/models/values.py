"""Named texts for messages. People set constants; rules may also set variables."""

from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.core.scoping import CompanyOwned

validate_name = RegexValidator(
    r"^[A-Za-z][A-Za-z0-9_]*\Z",
    _("Use the letters A to Z, digits and underscores, and begin with a letter."),
    "invalid_name",
)


class NamedValue(CompanyOwned):
    name = models.CharField(_("name"), max_length=64, validators=[validate_name])
    value = models.TextField(_("value"), max_length=100_000, blank=True)

    class Meta:
        abstract = True
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["company", "name"], name="%(class)s_name")]

    def __str__(self) -> str:
        return self.name


class Constant(NamedValue):
    class Meta(NamedValue.Meta):
        verbose_name = _("constant")
        verbose_name_plural = _("constants")


class Variable(NamedValue):
    class Meta(NamedValue.Meta):
        verbose_name = _("variable")
        verbose_name_plural = _("variables")
