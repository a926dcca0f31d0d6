from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from django.apps import apps
from django.db import models
from django.utils.text import capfirst
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.connectors.models.connection import CrmConnection
from firmspace.connectors.remote import Kind
from firmspace.core.columns import WithoutCompanyIndex
from firmspace.web.retelling import retold


class Link(WithoutCompanyIndex):
    """One of our records and its counterpart. It outlives both, so that neither comes back."""

    class Status(models.TextChoices):
        PENDING = "pending", _("Waits to be written")
        SYNCED = "synced", _("In sync")
        FAILED = "failed", _("Could not be synced")

    connection = models.ForeignKey(CrmConnection, models.CASCADE, "links", db_index=False)
    kind = models.CharField(max_length=20)  # our model's name
    remote_id = models.CharField(max_length=200, blank=True)  # empty until it is created there
    record_id = models.BigIntegerField(null=True)  # null if ours is gone, or was never made
    # The other side's values when last read or written, in our terms: see `mapping`.
    seen = models.JSONField(default=dict)
    remote_updated_at = models.DateTimeField(null=True)  # of those; an older reading is dropped
    # What a call is writing, or may have written. If it shows up over there, that is no news.
    sent = models.JSONField(default=dict)
    sent_at = models.DateTimeField(null=True)  # when that call began, or the last was answered
    problem = models.CharField(max_length=300, blank=True)  # why it cannot be read
    marker = models.CharField(max_length=40, blank=True)  # of our create
    is_dropped = models.BooleanField(default=False)  # erased here: it is never read again
    lacks_history = models.BooleanField(default=False)  # a deal's earlier moves are still to come

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["connection", "kind", "remote_id"],
                condition=~models.Q(remote_id=""),
                name="each_remote_record_once",
            ),
            models.UniqueConstraint(fields=["kind", "record_id"], name="each_record_linked_once"),
        ]
        indexes = [
            models.Index(fields=["connection", "kind", "id"], name="links_in_turn"),
            models.Index(
                fields=["connection"], condition=~models.Q(problem=""), name="unreadable_links"
            ),
            models.Index(
                fields=["connection", "record_id"],
                condition=models.Q(lacks_history=True),
                name="links_without_history",
            ),
        ]

    @classmethod
    def attach(cls, company: Company, records: Sequence[Any]) -> None:
        """Gives records of one kind their `link`, or None. Unconnected, it makes no query."""
        links = {}
        if records and (connection := CrmConnection.of(company)):
            kind, ids = records[0]._meta.model_name, [record.pk for record in records]
            rows = connection.links.filter(kind=kind, record_id__in=ids).defer("seen", "sent")
            links = {link.record_id: link for link in rows.prefetch_related(cls.for_status())}
        for record in records:
            record.link = links.get(record.pk)

    @staticmethod
    def for_status() -> models.Prefetch:
        """With this prefetched, `sync_status` makes no query."""
        return models.Prefetch("outgoing", Outgoing.with_jobs(), to_attr="unwritten")

    @cached_property
    def unwritten(self) -> list["Outgoing"]:
        return list(Outgoing.with_jobs().filter(link=self))

    def drop(self) -> None:
        """Our record has been deleted or erased. Only the CRM's id is kept, to pass it over."""
        self.is_dropped, self.record_id, self.seen, self.sent = True, None, {}, {}
        self.problem, self.lacks_history = "", False

    @property
    def sync_status(self) -> str:
        """It follows from the jobs, so no way of ending or restarting one can leave it behind."""
        if self.problem or not all(each.is_waiting for each in self.unwritten):
            return self.Status.FAILED
        if self.unwritten:
            return self.Status.PENDING
        return self.Status.SYNCED if self.remote_id else self.Status.FAILED

    @property
    def error(self) -> str:
        """Why a change of ours is not over there, and will not get there by itself."""
        for each in self.unwritten:
            if not each.is_waiting:
                return each.reason
        if self.remote_id or self.unwritten:
            return ""
        return gettext("It has not been found in %(crm)s.") % {"crm": self.connection}

    @property
    def label(self) -> str:
        """As in “Deal 1234”, with the CRM's id."""
        kind = apps.get_model("crm", self.kind)._meta.verbose_name
        return f"{capfirst(kind)} {self.remote_id}"

    @property
    def remote_url(self) -> str:
        web_url, kind = self.connection.state.web_url, cast(Kind, self.kind)
        return self.remote_id and self.connection.vendor.url_of(web_url, kind, self.remote_id)


class Outgoing(WithoutCompanyIndex):
    """A write of ours that the CRM does not have. The row goes once that is no longer so."""

    WAITING = models.Q(event__jobs__status__in=["queued", "running"])
    STUCK = models.Q(event__jobs__status__in=["failed", "unknown"])

    link = models.ForeignKey(Link, models.CASCADE, "outgoing")
    # It has the values and the job. A write has none if the connection was read-only.
    event = models.OneToOneField("events.Event", models.SET_NULL, null=True, related_name="+")
    fields = models.JSONField(default=list)  # the names of those that are still to be written
    overruled = models.JSONField(default=list)  # and of those that were changed over there too
    # What it refers to, and so must be over there first.
    contact_link = models.ForeignKey(Link, models.SET_NULL, "+", null=True)
    deal_link = models.ForeignKey(Link, models.SET_NULL, "+", null=True)

    is_waiting: bool | None  # from `with_jobs`

    @classmethod
    def with_jobs(cls) -> models.QuerySet[Any]:
        rows: Any = cls.across_companies.order_by("pk")
        return cast(models.QuerySet[Any], rows.annotate(is_waiting=cls.WAITING))

    @property
    def reason(self) -> str:
        """Why it has not been written: what the last try at its job says."""
        tries: Any = Outgoing.across_companies.filter(pk=self.pk)
        tries = tries.order_by("-event__jobs__tries__number")
        if message := tries.values_list("event__jobs__tries__message", flat=True).first():
            return retold(message)
        return gettext("It was changed here while the connection was read-only.")
