from uuid import uuid4

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from firmspace.core.columns import WithoutCompanyIndex
from firmspace.core.scoping import CompanyOwned


class Upload(CompanyOwned):
    """A file on its way through the import page. The file itself is in the data folder."""

    class State(models.TextChoices):
        CHECKING = "checking", _("Being checked")
        READY = "ready", _("Waits for you")
        IMPORTING = "importing", _("Being imported")
        DONE = "done", _("Imported")
        FAILED = "failed", _("Stopped")

    BUSY = (State.CHECKING, State.IMPORTING)

    key = models.UUIDField(default=uuid4)  # names its files; ids come again after a restore
    name = models.CharField(max_length=200)
    user = models.ForeignKey("companies.User", models.SET_NULL, null=True, related_name="+")
    language = models.CharField(max_length=10)
    created_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, default=State.CHECKING)
    choices = models.JSONField(default=dict)
    layout = models.JSONField(default=dict)  # its columns and stages, for a person to map
    problem = models.TextField(blank=True)
    report = models.JSONField(default=dict)
    rows = models.PositiveIntegerField(default=0)
    rows_done = models.PositiveIntegerField(default=0)
    checkpoint = models.JSONField(default=dict)  # written with each chunk

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/import/{self.pk}/"

    @property
    def is_busy(self) -> bool:
        return self.state in self.BUSY


class ImportedRow(WithoutCompanyIndex):
    """What files have said about one deal or contact, as checksums. It goes with its record."""

    deal = models.ForeignKey("crm.Deal", models.CASCADE, null=True, related_name="+")
    contact = models.ForeignKey("crm.Contact", models.CASCADE, null=True, related_name="+")
    fingerprint = models.BigIntegerField(null=True)  # finds the record for a row without an id
    # By field: the value that an import last left there, and then what files have said.
    cells = models.JSONField(default=dict)
