from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.core.scoping import CompanyOwned
from firmspace.outbound.errors import ErrorClass


class Incident(CompanyOwned):
    """One cause that needs a person, however many jobs it has stopped."""

    cause = models.CharField(max_length=150)  # class, code, and the dependency or else the rule
    error_class = models.CharField(_("error class"), max_length=30, choices=ErrorClass)
    code = models.CharField(_("code"), max_length=50)
    message = models.CharField(_("message"), max_length=300)
    rule = models.ForeignKey("rules.Rule", models.CASCADE, null=True, related_name="+")
    dependency = models.ForeignKey(
        "outbound.Dependency", models.SET_NULL, null=True, related_name="incidents"
    )
    outage = models.BooleanField(default=False)  # stays open while the dependency is down
    urgent = models.BooleanField(default=False)
    owner = models.ForeignKey(
        "companies.User", models.PROTECT, related_name="+", verbose_name=_("owner")
    )
    assigned_by = models.ForeignKey("companies.User", models.PROTECT, null=True, related_name="+")
    assigned_at = models.DateTimeField(null=True)
    opened_at = models.DateTimeField(_("opened"))
    closed_at = models.DateTimeField(_("closed"), null=True)

    class Meta:
        verbose_name = _("incident")
        verbose_name_plural = _("incidents")
        constraints = [
            models.UniqueConstraint(
                fields=["company", "cause"],
                condition=models.Q(closed_at=None),
                name="one_open_incident_per_cause",
            )
        ]

    def __str__(self) -> str:
        return self.message

    def get_absolute_url(self) -> str:
        return f"/inbox/incidents/{self.pk}/"

    @property
    def source(self) -> models.Model | None:
        return self.dependency or self.rule
