"""Other records that spell a person's name or address. A person decides about each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.apps import apps
from django.urls import NoReverseMatch, reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from firmspace.crm.models import Contact, Note
from firmspace.mail.models import Message
from firmspace.privacy.holders import JOBS_OF, RecordRef, itself
from firmspace.privacy.person.subject import Subject
from firmspace.privacy.person.wording import Passage
from firmspace.privacy.places import PLACES, Place
from journal.models import Line

Quotation = tuple[str, Passage]  # after the name of its field, where that matters


@dataclass
class Mention:
    holder: RecordRef
    present: list[Quotation] = field(default_factory=list)  # from the record as it is
    copied: list[Quotation] = field(default_factory=list)  # from its history, or from its jobs

    @property
    def quotations(self) -> list[Quotation]:
        return list(dict.fromkeys(self.present or self.copied))

    @property
    def is_about_jobs(self) -> bool:
        return self.holder.kind.startswith(JOBS_OF)

    @cached_property
    def model(self) -> Any:
        name = self.holder.kind.removeprefix(JOBS_OF)
        return next(model for model in apps.get_models() if model._meta.model_name == name)

    @cached_property
    def record(self) -> Any:
        """None, if it has been deleted and only its history is left."""
        return self.model._base_manager.filter(pk=self.holder.id).first()

    @property
    def title(self) -> str:
        if self.model is Line:
            return _("A line of the journal")
        name = str(capfirst(self.model._meta.verbose_name))
        if self.record is None:
            name = _("%(kind)s (deleted)") % {"kind": name}
        elif self.model is not Note:  # whose text is shown anyway
            name = _("%(kind)s “%(name)s”") % {"kind": name, "name": self.record}
        if self.is_about_jobs:
            return _("%(record)s: what rules did or will do") % {"record": name}
        return name

    @property
    def customer(self) -> Any:
        deal = getattr(self.record, "deal", None)
        return getattr(self.record, "contact", None) or (deal and deal.contact)

    @property
    def link(self) -> str:
        shown = self.record
        if isinstance(shown, Line):
            return reverse("journal")
        if isinstance(shown, Message):
            shown = shown.contact or shown.deal
        if hasattr(shown, "get_absolute_url"):
            return str(shown.get_absolute_url())
        return _in_the_admin(shown) if shown else ""


def _in_the_admin(record: Any) -> str:
    try:
        page = f"admin:{record._meta.app_label}_{record._meta.model_name}_change"
        return reverse(page, args=[record.pk])
    except NoReverseMatch:
        return ""


def mentions_of(subject: Subject) -> list[Mention]:
    found: dict[RecordRef, Mention] = {}
    for place in PLACES:
        for row, holder in place.rows_naming(subject):
            if holder:
                mention = found.setdefault(holder, Mention(holder))
                quotations = mention.present if holder == itself(row) else mention.copied
                quotations += _quotations(subject, place, row)
    return list(found.values())


def _quotations(subject: Subject, place: Place, row: Any) -> Iterator[Quotation]:
    for name, text in place.texts(row).items():
        is_named = isinstance(row, Contact) and name != "custom"
        label = str(row._meta.get_field(name).verbose_name) if is_named else ""
        yield from ((label, passage) for passage in subject.in_other_records.passages(text))
