from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.core.columns import optional_user
from firmspace.core.scoping import CompanyOwned


class Token(CompanyOwned):
    """Lets a program act as one person in one company. The secret itself is never stored."""

    user = models.ForeignKey(
        "companies.User", models.CASCADE, related_name="+", verbose_name=_("person")
    )
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(_("begins with"), max_length=12)
    scopes = models.JSONField(_("scopes"))
    created_at = models.DateTimeField(_("created"))
    last_used_at = models.DateTimeField(_("last used"), null=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True)
    revoked_by = optional_user()

    role: str  # its person's present role, which `tokens.authenticate` reads along with the row

    class Meta:
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name
