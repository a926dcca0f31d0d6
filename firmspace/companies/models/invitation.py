from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models.member import Role
from firmspace.core.scoping import CompanyOwned


class Invitation(CompanyOwned):
    """An open offer to join a company. Accepting or revoking it deletes the row."""

    secret_fields = ("digest",)

    email = models.EmailField(_("e-mail address"))
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.MEMBER)
    digest = models.CharField(max_length=64, unique=True)
    inviter = models.ForeignKey("companies.User", models.CASCADE, related_name="+")
    expires_at = models.DateTimeField(_("expires"))

    class Meta:
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")
        constraints = [models.UniqueConstraint(fields=["company", "email"], name="one_invitation")]

    def __str__(self) -> str:
        return self.email

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()
