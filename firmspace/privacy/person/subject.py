"""The person in question, pieced together from their contact and its history."""

from functools import cached_property
from itertools import chain
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce, Lower

from firmspace.billing.models import Document, RecurringInvoice
from firmspace.companies.models import Company
from firmspace.companies.team import colleagues
from firmspace.core.validation import MAX_ID
from firmspace.crm.models import Contact, Deal, Note, Task
from firmspace.events.models import Change, Event
from firmspace.events.snapshots import snapshot
from firmspace.intake.models import Submission
from firmspace.mail.addresses import spelling
from firmspace.mail.models import Message
from firmspace.privacy.person.senders import events_from
from firmspace.privacy.person.wording import (
    IdentifyingWords,
    identifying,
    name_parts,
    telling,
    words_of,
)
from journal.models import Line
from rules.models import Attempt, Job, Review, Run

_WRITTEN_BY_JOBS: tuple[Any, ...] = (Note, Task, Message)
_CUSTOMER = {Task: F("deal__contact"), Note: Coalesce("contact", "deal__contact")}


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
        self.records = {"contact": {pk}, "submission": set()}  # ids, by record type
        self._gather()

    def _gather(self) -> None:
        """Adds to `records` all that is linked to them."""
        for model in (Deal, Document, RecurringInvoice, Note, Message):
            self._collect(model, "contact_id", {self.pk})
        for activity in (Note, Task):
            self._collect(activity, "deal_id", self.records["deal"])
        self.records["message"] |= self._unfiled_mail()
        self.records["submission"] |= self._submissions_by_address()
        self.run_ids = self._run_ids()
        heard = self.rows(Submission).filter(event_id__in=self.events.values("pk"))
        self.records["submission"].update(heard.values_list("pk", flat=True))
        job_ids = set(self.jobs.values_list("pk", flat=True))
        for written in _WRITTEN_BY_JOBS:
            self._collect(written, "job_id", job_ids)
        self.lines_without_a_job = self._lines_without_a_job()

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
        others = self._others(model).filter(pk__in=ids).values_list("pk", flat=True)
        self.records.setdefault(kind, set()).update(ids - set(others))

    def _others(self, model: Any) -> Any:
        """The rows that are another contact's. A task or a note is that of its deal's customer."""
        rows = self.rows(model).alias(customer=_CUSTOMER.get(model, F("contact")))
        return rows.filter(customer__isnull=False).exclude(customer=self.pk)

    def _unfiled_mail(self) -> set[int]:
        """It came from their address, or went to it, with no contact to file it under."""
        other_side = Case(When(kind=Message.Kind.SENT, then="recipient"), default="sender")
        unfiled = self.rows(Message).filter(contact=None, deal=None).annotate(who=Lower(other_side))
        found = unfiled.filter(who__in=self._addresses).values_list("pk", "who")
        return {pk for pk, address in found if self.anywhere.occurs_in(address)}

    def _submissions_by_address(self) -> set[int]:
        rows = self.rows(Submission).exclude(email="").values_list("pk", "email")
        own = self._unshared(self._addresses)
        return {pk for pk, address in rows.iterator() if address.lower() in own}

    def _lines_without_a_job(self) -> set[int]:
        """Pruning may have taken a line's job. Its deal, or what the job wrote, says whose it is.

        If nothing is left but its text, it is theirs if it has a name that nobody else has.
        """
        lines = self.rows(Line).filter(~Exists(self.rows(Job).filter(pk=OuterRef("job_id"))))
        linked, foreign = Q(deal_id__in=self.records["deal"]), Q(deal_id__in=self.rows(Deal))
        for model in _WRITTEN_BY_JOBS:
            own = self.rows(model).filter(pk__in=self.records[model._meta.model_name])
            linked |= Q(job_id__in=own.values("job_id"))
            foreign |= Q(Exists(self._others(model).filter(job_id=OuterRef("job_id"))))
        ids = set(lines.filter(linked).values_list("pk", flat=True))
        unlinked = lines.exclude(foreign).values_list("pk", "message", "deal_title")
        return ids | {pk for pk, *texts in unlinked if self._own_names.occurs_in(texts)}

    def _run_ids(self) -> set[int]:
        """Of the runs that have been about them at any step, or whose wait they have ended."""
        runs, events = self.rows(Run), self._events(Q())
        steps = self.rows(Job).filter(event__in=events).exclude(run=None)
        ids = set(runs.filter(event__in=events).values_list("pk", flat=True))
        ids.update(steps.values_list("run", flat=True))
        signals = events.exclude(signals=None)  # such as their mail about another's deal
        heard = set(signals.values_list("pk", flat=True))
        for run in runs.filter(deal_id__in=signals.values("deal_id")).only("outputs"):
            if any(output.get("event", {}).get("id") in heard for output in run.outputs.values()):
                ids.add(run.pk)
        return ids

    @property
    def events(self) -> QuerySet[Event]:
        """A run's are theirs from its start, although a later step has found out who they are."""
        starts = self.rows(Run).filter(pk__in=self.run_ids).values("event")
        return self._events(Q(pk__in=starts) | Q(pk__in=self.steps.values("event")))

    @property
    def steps(self) -> QuerySet[Job]:
        """Of their runs. Some are about another person, if a deal has changed its customer."""
        return self.rows(Job).filter(run__in=self.run_ids)

    def _events(self, also: Q) -> QuerySet[Event]:
        about_theirs = also | Q(deal_id__in=self.records["deal"])
        for kind in ("task", "message"):  # which need no deal
            about_theirs |= Q(subject_type=kind, subject_id__in=self.records[kind])
        about_theirs |= Q(pk__in=self._sent_in)
        submissions = self.rows(Submission).filter(pk__in=self.records["submission"])
        for column in ("event_id", "mail_event_id"):
            about_theirs |= Q(pk__in=submissions.values(column))
        # Such as an inquiry from which a rule has made the contact.
        writes = self.rows(Change).filter(record_type="contact", record_id=self.pk)
        about_theirs |= Q(
            pk__in=self.rows(Job).filter(pk__in=writes.values("job_id")).values("event")
        )
        return self.rows(Event).filter(Q(contact_id=self.pk) | Q(about_theirs, contact_id=None))

    @property
    def jobs(self) -> QuerySet[Job]:
        return self.rows(Job).filter(event__in=self.events)

    @cached_property
    def variable_values(self) -> set[str]:
        """What rules have made from their data."""
        changes = self.rows(Change).filter(record_type="variable", job_id__in=self.jobs)
        written = (change.after.get("value") for change in changes)
        return set(filter(self.in_their_records.occurs_in, written))

    @cached_property
    def _addresses(self) -> set[str]:
        return {version.get("email", "").lower() for version in self.versions} - {""}

    @cached_property
    def _sent_in(self) -> set[int]:
        return events_from(self.company, self._unshared(self._addresses))

    @cached_property
    def own_addresses(self) -> set[str]:
        """Those that no other contact has, spelled as suppressions are."""
        others = self.rows(Contact).exclude(pk=self.pk).values_list("email", flat=True)
        return set(map(spelling, self._addresses)).difference(map(spelling, others.iterator()))

    @cached_property
    def as_recipient(self) -> IdentifyingWords:
        return IdentifyingWords(self._unshared(self._addresses), unmistakable=True)

    @cached_property
    def jobs_that_copied(self) -> set[int]:
        """Those that have ended, and whose mail had them in cc or bcc, whoever it was about."""
        sent = (
            self.rows(Message).filter(recipient__contains=", ").values_list("job_id", "recipient")
        )
        found = {pk for pk, to in sent if pk and self.as_recipient.occurs_in(to.split(", ")[1:])}
        for model in (Attempt, Review):
            rows = self.rows(model).filter(proposal__values__has_key="copies")
            ended = rows.exclude(job__ended_at=None).values_list("job", "proposal__values__copies")
            found |= {pk for pk, copies in ended.iterator() if self.as_recipient.occurs_in(copies)}
        return found

    @cached_property
    def _identifying(self) -> set[str]:
        return set().union(*map(identifying, self.versions))

    @cached_property
    def in_their_records(self) -> IdentifyingWords:
        return IdentifyingWords(self._identifying.union(*map(telling, self.versions)))

    @cached_property
    def in_other_records(self) -> IdentifyingWords:
        """What may mean them, or just as well a namesake, a firm or a neighbour."""
        return IdentifyingWords(self._identifying, unmistakable=True)

    @cached_property
    def anywhere(self) -> IdentifyingWords:
        """Leaves out what someone else shares: a namesake's name, an office's phone."""
        return IdentifyingWords(self._unshared(self._identifying), unmistakable=True)

    @cached_property
    def _own_names(self) -> IdentifyingWords:
        return IdentifyingWords(
            self._unshared(self._identifying.union(*map(name_parts, self.versions)))
        )

    def _unshared(self, texts: set[str]) -> set[str]:
        own = {text: words_of(text) for text in texts}
        contacts = self.rows(Contact).exclude(pk=self.pk).values().iterator()
        for other in chain(contacts, colleagues(self.company).values("name")):
            known = words_of(*identifying(other), *telling(other))
            own = {text: words for text, words in own.items() if not words <= known}
        return set(own)
