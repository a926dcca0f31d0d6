"""Stored rows as labels and values that a customer understands: no ids, codes or JSON."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from django.utils.functional import Promise
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from firmspace.billing.models import Document, Payment, RecurringInvoice
from firmspace.companies.models import Company
from firmspace.connectors.models import Link
from firmspace.core import formats
from firmspace.crm.custom_inputs import shown_values
from firmspace.crm.models import Contact, Deal, Note, Notification, Stage, Task
from firmspace.events.models import Change, Event
from firmspace.events.snapshots import revive
from firmspace.intake.forms.answers import shown_answers
from firmspace.intake.models import Submission
from firmspace.mail.models import Bounce, MailRequest, Message
from journal.models import Line
from rules.language.placeholders import ASSUMED
from rules.models import Attempt, Consultation, Intervention, Review, Run, Sample

Fact = tuple[Any, Any]  # a label and a value

_MODELS: tuple[Any, ...] = (Contact, Deal, Note, Task, Message, Document, RecurringInvoice)
_RECORDS = {model._meta.model_name: model for model in _MODELS}
# The groups of an event's data that are copies of records. The others describe us, not them.
_COPIES = {"customer": Contact, "deal": Deal, "task": Task, "document": Document}
_NO_FINDINGS = {
    *(*_COPIES, "message", "bounce", "data", "values", "branch", "event"),
    *("id", "created", "count", "status", ASSUMED),
}


class Description(NamedTuple):
    heading: str
    facts: list[tuple[str, str]]


class Describer:
    def __init__(self, company: Company) -> None:
        self.company = company
        self.stages = dict(Stage.objects.of(company).values_list("pk", "name"))
        self.copied: set[tuple[str, str]] = set()

    def describe(self, row: Any) -> Description:
        if isinstance(row, Change):
            return self._change(row)
        if isinstance(row, Event):  # most repeat the one before, and so only news is told
            news = [fact for fact in self._worded(self._data(row.data)) if fact not in self.copied]
            self.copied.update(news)
            return Description(self._text(row.at), news)
        heading, facts = self._content(row)
        return Description(self._text(heading), self._worded(facts))

    def _content(self, row: Any) -> tuple[Any, Iterable[Fact]]:
        match row:
            case Note() | Notification():
                return row.created_at, [(_("Text"), row.body)]
            case Bounce():
                return row.message.subject, self._fields(row)
            case Payment():
                return str(row.document), self._fields(row)
            case MailRequest():
                return row.sent_at, [(_("Subject"), row.subject), (_("Text"), row.body)]
            case Submission():
                return row.created_at, [*shown_answers(row, self.company), *_consent(row)]
            case Line():
                return row.at, [(_("Deal"), row.deal_title), (_("Result"), row.message)]
            case Attempt():
                facts = [(_("Recipient"), row.recipient), *_letter(row.proposal or {})]
                return row.started_at, [*facts, (_("Result"), row.message)]
            case Review():
                answer = [(_("Status"), row.get_status_display()), (_("Remark"), row.note)]
                facts = [*_letter(row.edited), *_findings(row.edited), *answer]
                return row.opened_at, [*facts, *self._data(row.data)]
            case Run():
                facts = [(_("Status"), row.get_status_display()), (_("Reason"), row.reason)]
                told = (fact for output in row.outputs.values() for fact in self._output(output))
                return row.event.at, [(_("Name"), row.workflow.name), *facts, *told]
            case Sample():
                return row.at, self._output(row.output)
            case Consultation(write={"text": text, "values": _values} as reading):
                return row.at, [(_("Text"), text), *_findings(reading)]
            case Consultation():
                return row.at, _flattened([row.tool_calls, row.write])
            case Link():
                return row.label, [(str(row.connection), row.remote_url or row.remote_id)]
            case Intervention():
                return row.at, [(row.get_kind_display(), row.note)]
        return str(row), self._fields(row)

    def _change(self, change: Change) -> Description:
        if (model := _RECORDS.get(change.record_type)) is None:
            return Description("", [])
        old, new = (dict(self._worded(self._copy(model, s))) for s in (change.before, change.after))
        values = {"kind": capfirst(model._meta.verbose_name), "time": self._text(change.at)}
        if change.kind == Change.Kind.CREATED:
            return Description(_("%(kind)s created, %(time)s") % values, list(new.items()))
        if change.kind == Change.Kind.DELETED:
            return Description(_("%(kind)s deleted, %(time)s") % values, list(old.items()))
        labels = (label for label in old | new if old.get(label) != new.get(label))
        facts = [(label, f"{old.get(label, '–')} → {new.get(label, '–')}") for label in labels]
        return Description(_("%(kind)s changed, %(time)s") % values, facts)

    def _data(self, data: Mapping[str, Any]) -> Iterator[Fact]:
        for group, model in _COPIES.items():
            for label, value in self._copy(model, data.get(group, {})):
                yield f"{model._meta.verbose_name} › {capfirst(label)}", value
        message = data.get("message", {})
        yield from [(_("Sender"), message.get("sender")), *_letter(message)]
        yield from self._copy(Bounce, data.get("bounce", {}))
        yield from _flattened(data.get("data"))

    def _output(self, output: Mapping[str, Any]) -> Iterator[Fact]:
        """Of a workflow's step: what it has heard, compared or found out."""
        yield from self._data({k: v for k, v in output.items() if isinstance(v, dict)})
        compared = output.get("values", ()) if "branch" in output else ()
        yield from ((each["condition"], each["found"]) for each in compared)
        yield from _flattened({k: v for k, v in output.items() if k not in _NO_FINDINGS})

    def _copy(self, model: Any, values: Mapping[str, Any]) -> Iterator[Fact]:
        return self._fields(revive(model, values, company=self.company), values)

    def _fields(self, record: Any, only: Mapping[str, Any] | None = None) -> Iterator[Fact]:
        """A field without a translated name is one that no page shows either."""
        for field in record._meta.fields:
            if only is not None and field.attname not in only:
                continue
            value = getattr(record, field.attname)
            if field.name == "custom":
                yield from shown_values(record, self.company)
            elif field.name == "letterhead":
                yield _("Addressed to"), value.get("recipient")
            elif field.name == "sender_name":
                yield _("Sender"), value
            elif field.name == "lines":
                yield field.verbose_name, "\n".join(self._line(line, record) for line in value)
            elif field.name == "stage":
                yield field.verbose_name, self.stages.get(value)
            elif isinstance(value, Decimal):
                yield field.verbose_name, self._money(value, record)
            elif field.choices:
                label = field.verbose_name if _is_named(field) else _("Kind")
                yield label, dict(field.flatchoices).get(value)
            elif _is_named(field) and not field.is_relation:
                yield field.verbose_name, value

    def _line(self, line: Mapping[str, str], record: Any) -> str:
        quantity = formats.number(Decimal(line["quantity"]), self.company)
        return f"{line['text']}: {quantity} × {self._money(Decimal(line['unit_price']), record)}"

    def _money(self, amount: Decimal, record: Any) -> str:
        """A document keeps its currency, and so do its payments."""
        currency = getattr(getattr(record, "document", record), "currency", "")
        currency = currency or getattr(record, "foreign_currency", "")
        return formats.money(amount, self.company, exact=True, currency=currency)

    def _worded(self, facts: Iterable[Fact]) -> list[tuple[str, str]]:
        worded = ((str(capfirst(label)), self._text(value)) for label, value in facts)
        return [(label, text) for label, text in worded if text]

    def _text(self, value: Any) -> str:
        is_number = type(value) in (int, float)  # which may be a year or an id, and gets no groups
        return str(value) if is_number else formats.plain_value(value, self.company)


def _is_named(field: Any) -> bool:
    return isinstance(field.verbose_name, Promise)


def _consent(submission: Submission) -> list[Fact]:
    if not submission.confirmed_at:
        return []
    return [
        (_("confirmed"), submission.confirmed_at),
        (_("wording of the consent"), submission.consent),
    ]


def _letter(values: Mapping[str, Any]) -> list[Fact]:
    return [(_("Subject"), values.get("subject")), (_("Text"), values.get("text"))]


def _findings(proposal: Mapping[str, Any]) -> Iterator[Fact]:
    """The fields that the AI has read from their text."""
    return _flattened(proposal.get("values", {}).get("fields", {}))


def _flattened(value: Any, *path: str) -> Iterator[Fact]:
    """What another system has sent, under the names that it chose."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(item, *path, key.replace("_", " "))
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(item, *path)
    else:
        yield " › ".join(path) or _("Value"), value
