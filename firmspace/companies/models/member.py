from django.db import models
from django.utils.translation import gettext_lazy as _, pgettext_lazy

from firmspace.core.columns import optional_user
from firmspace.core.scoping import CompanyOwned


class Role(models.TextChoices):
    """In rising order: each role may do all that the ones before it may."""

    MEMBER = "member", _("Member")
    ADMIN = "admin", _("Admin")
    OWNER = "owner", pgettext_lazy("role", "Owner")

    def includes(self, role: str) -> bool:
        return Role.values.index(self) >= Role.values.index(role)


class Member(CompanyOwned):
    user = models.ForeignKey(
        "companies.User", models.CASCADE, related_name="memberships", verbose_name=_("person")
    )
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.MEMBER)
    active = models.BooleanField(_("active"), default=True)
    deputy = optional_user(_("deputy"))
    mail_notifications = models.BooleanField(_("send me my notifications by e-mail"), default=False)
    mail_since = models.DateTimeField(null=True, editable=False)  # when that was last asked for

    class Meta:
        verbose_name = _("member")
        verbose_name_plural = _("members")
        constraints = [models.UniqueConstraint(fields=["company", "user"], name="one_membership")]

    def __str__(self) -> str:
        return str(self.user)

    def has_role(self, role: str) -> bool:
        return Role(self.role).includes(role)

    @property
    def is_admin(self) -> bool:
        return self.has_role(Role.ADMIN)

    @property
    def is_owner(self) -> bool:
        return self.has_role(Role.OWNER)
