"""The person in question, pieced together from their contact and its history."""

from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from firmspace.billing.models import Document, DocumentStatus, Kind, RecurringInvoice
from firmspace.companies.models import Company
from firmspace.core.validation import MAX_ID
from firmspace.crm.models import Contact, Deal, Note, Task
from firmspace.events.models import Change, Event
from firmspace.events.snapshots import snapshot
from firmspace.mail.models import Message
from firmspace.privacy.wording import Wording, identifying, telling
from rules.models import Job

ISSUED_INVOICE = Q(kind=Kind.INVOICE) & (~Q(status=DocumentStatus.DRAFT) | Q(paid__gt=0))


class Subject:
    """Also of a deleted contact, while its history lasts. Else raises `Contact.DoesNotExist`."""

    def __init__(self, company: Company, pk: int) -> None:
        if pk > MAX_ID or pk < 1:
            raise Contact.DoesNotExist
        self.company, self.pk = company, pk
        self.contact = Contact.objects.of(company).filter(pk=pk).first()
        self.versions = self._versions()
        if not self.versions:
            raise Contact.DoesNotExist
        self.records = {"contact": {pk}}  # ids, by record type
        for model in (Deal, Document, RecurringInvoice, Note, Message):
            self._collect(model, "contact_id", {pk})
        for activity in (Note, Task):
            self._collect(activity, "deal_id", self.records["deal"])

    def rows(self, model: Any) -> QuerySet[Any]:
        rows: QuerySet[Any] = model.objects.of(self.company)
        return rows

    def _versions(self) -> list[dict[str, Any]]:
        versions: list[dict[str, Any]] = []
        changes = self.rows(Change).filter(record_type="contact", record_id=self.pk)
        for change in changes.order_by("pk"):
            for side in filter(None, (change.before, change.after)):
                versions.append((versions[-1] if versions else {}) | side)
        frozen = self.rows(Event).filter(contact_id=self.pk).values_list("data", flat=True)
        versions += [data["customer"] for data in frozen if data.get("customer")]
        return versions + ([snapshot(self.contact)] if self.contact else [])

    def _collect(self, model: Any, link: str, targets: set[int]) -> None:
        """Records that have or had the link, unless they are now another contact's."""
        kind, rows = model._meta.model_name, self.rows(model)
        ids = set(rows.filter(**{f"{link}__in": targets}).values_list("pk", flat=True))
        history = self.rows(Change).filter(record_type=kind)
        links = history.values_list("record_id", f"before__{link}", f"after__{link}")
        ids |= {pk for pk, old, new in links.iterator() if old in targets or new in targets}
        if hasattr(model, "contact"):
            others = rows.filter(pk__in=ids, contact__isnull=False).exclude(contact=self.pk)
            ids -= set(others.values_list("pk", flat=True))
        self.records.setdefault(kind, set()).update(ids)

    @property
    def events(self) -> QuerySet[Event]:
        on_their_deals = Q(contact_id=None, deal_id__in=self.records["deal"])
        return self.rows(Event).filter(Q(contact_id=self.pk) | on_their_deals)

    @property
    def jobs(self) -> QuerySet[Job]:
        return self.rows(Job).filter(event__in=self.events)

    @cached_property
    def _identifying(self) -> set[str]:
        return set().union(*map(identifying, self.versions))

    @cached_property
    def anywhere(self) -> Wording:
        """Leaves out what another contact shares: a namesake's name, an office's phone."""
        others = self.rows(Contact).exclude(pk=self.pk).values()
        shared = {text.casefold() for other in others.iterator() for text in identifying(other)}
        own = (text for text in self._identifying if text.casefold() not in shared)
        return Wording(own, unmistakable=True)

    @cached_property
    def in_their_records(self) -> Wording:
        return Wording(self._identifying.union(*map(telling, self.versions)))
