import secrets
from collections.abc import Collection
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import TypeAdapter

from firmspace.companies.models import Company
from firmspace.connectors.interface import Connector
from firmspace.connectors.remote import Layout
from firmspace.connectors.vendors import CONNECTORS
from firmspace.core.scoping import CompanyOwned
from firmspace.outbound.models import Connection
from firmspace.outbound.secrets import SecretField, reveal

if TYPE_CHECKING:
    from firmspace.connectors.models.link import Link

LAYOUT = TypeAdapter(Layout)
LONGEST_LAG = timedelta(minutes=30)  # twice the longest pause between polls


def kinds() -> list[tuple[str, str]]:
    return [(name, connector.label) for name, connector in CONNECTORS.items()]


def new_hook_key() -> str:
    return secrets.token_urlsafe(24)


class CrmConnection(Connection):
    """What a person has set. What the sync finds out is in `state`."""

    class Status(models.TextChoices):
        FIRST_SYNC = "first_sync", _("First sync")
        SYNCED = "synced", _("Up to date")
        BEHIND = "behind", _("Lagging behind")
        FAILING = "failing", _("Not working")

    secret_fields = ("token", "hook_key")

    kind = models.CharField(_("CRM"), max_length=20, choices=kinds)
    token = SecretField(_("token"))
    base_url = models.CharField(_("address of the API"), max_length=300, blank=True)
    write = models.BooleanField(_("write changes to the CRM"), default=True)
    # In the address of its webhook, which can only bring the next poll forward.
    hook_key = models.CharField(max_length=40, default=new_hook_key, editable=False, db_index=True)

    class Meta:
        verbose_name = _("CRM connection")
        verbose_name_plural = _("CRM connections")
        constraints = [models.UniqueConstraint(fields=["company"], name="one_crm_connection")]

    def __str__(self) -> str:
        return self.vendor.label

    def get_absolute_url(self) -> str:
        return reverse("connection")

    @property
    def admin_path(self) -> str:
        return self.get_absolute_url()

    @property
    def fault(self) -> str:
        """Why it cannot be called now, if that is so."""
        health = self.dependency
        return health.message if health.is_resting else health.fault

    @property
    def status(self) -> "CrmConnection.Status":
        if self.fault:
            return self.Status.FAILING
        if (lag := self.state.lag) is None:
            return self.Status.FIRST_SYNC
        return self.Status.BEHIND if lag > LONGEST_LAG else self.Status.SYNCED

    @classmethod
    def of(cls, company: Company) -> "CrmConnection | None":
        """A company that has none costs no query."""
        rows = cls.objects.of(company).select_related("company", "state")
        return rows.first() if company.is_connected else None

    @property
    def vendor(self) -> type[Connector]:
        return CONNECTORS[self.kind]

    def connector(self, layout: Layout | None = None) -> Connector:
        """`calling.calling` is the usual way to one: it counts the calls."""
        known = self.state.known_layout if layout is None else layout
        return self.vendor(reveal(self.token), self.base_url, known, self.company.zone)

    def probe(self) -> None:
        self.connector(Layout()).check()

    @property
    def hook_url(self) -> str:
        return f"{settings.PUBLIC_URL}/crm-hooks/{self.hook_key}/"

    def links_to(self, kind: str, remote_ids: Collection[str]) -> models.QuerySet["Link"]:
        links = self.links.exclude(remote_id="")  # as its index does, or SQLite would not use it
        return links.filter(kind=kind, remote_id__in=remote_ids)

    def unreadable(self) -> models.QuerySet["Link"]:
        return self.links.exclude(problem="")

    def lock_state(self) -> "SyncState":
        """Whoever stores what the CRM has said takes this lock first, and so they take turns."""
        rows = SyncState.across_companies.filter(connection=self).select_for_update(no_key=True)
        vars(self.state).update(rows.values("started_at", "ready_at", "synced_at").get())
        return self.state


class SyncState(CompanyOwned):
    """How far a connection has been read. It moves in the transaction that stores the records."""

    connection = models.OneToOneField(CrmConnection, models.CASCADE, related_name="state")
    account_id = models.CharField(max_length=100, blank=True)  # a token for another is refused
    account_name = models.CharField(max_length=200, blank=True)
    web_url = models.CharField(max_length=300, blank=True)
    layout = models.JSONField(default=dict)
    layout_at = models.DateTimeField(null=True)
    cursors = models.JSONField(default=dict)  # by kind

    # The first sync, by kind. A total is null if the CRM does not tell it.
    totals = models.JSONField(default=dict)
    done = models.JSONField(default=dict)
    started_at = models.DateTimeField(null=True)  # by the CRM's clock; what is older fires no rule
    ready_at = models.DateTimeField(null=True)  # its end

    due_at = models.DateTimeField(default=timezone.now)
    leased_until = models.DateTimeField(null=True)  # one process polls at a time
    lease = models.CharField(max_length=32, blank=True)
    synced_at = models.DateTimeField(null=True)  # what had changed by then has been read
    errors = models.JSONField(default=list)  # the latest, newest first: at, code, message

    # Our use of the CRM's budget on one day, in UTC.
    day = models.DateField(null=True)
    calls = models.PositiveIntegerField(default=0)
    cost = models.PositiveIntegerField(default=0)
    daily_limit = models.PositiveIntegerField(null=True)
    daily_left = models.PositiveIntegerField(null=True)

    @cached_property
    def known_layout(self) -> Layout:
        return LAYOUT.validate_python(self.layout)

    @property
    def daily_budget(self) -> int:
        return self.daily_limit or self.connection.vendor.least_daily_budget

    @property
    def cost_today(self) -> int:
        return self.cost if self.day == timezone.now().date() else 0

    @property
    def budget_share(self) -> float:
        """How much of today's budget Firmspace has used, from 0 to 1."""
        return self.cost_today / self.daily_budget

    @property
    def lag(self) -> timedelta | None:
        """A change over there that is younger may be unread. None during the first sync."""
        return max(timezone.now() - self.synced_at, timedelta()) if self.synced_at else None

    @property
    def progress(self) -> tuple[int, int | None]:
        """The records that the first sync has read, and of how many, if that is known."""
        done, totals = sum(self.done.values()), list(self.totals.values())
        return done, max(done, sum(totals)) if totals and None not in totals else None
