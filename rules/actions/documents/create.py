from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.billing.figures import Figures
from firmspace.billing.lines import Lines, cleaned_lines, total_of
from firmspace.billing.models import TAX_FIELDS, WRITTEN_KINDS, Document, Kind, NumberRange
from firmspace.billing.pricelist.service import line_for
from firmspace.billing.services import documents
from firmspace.core.formats import money
from firmspace.core.money import decimals_of
from firmspace.crm.describe import values_of
from firmspace.crm.models import Contact
from firmspace.events.models import Event
from firmspace.outbound.errors import ErrorClass
from rules.actions.base import LocalAction, Outputs, Proposals
from rules.actions.documents.params import DOCUMENT, DocumentParams, cleaned_items, not_on_offer
from rules.actions.documents.subject import document_of, lock_documents
from rules.actions.documents.supposed import record_only_supposed
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal, Skip, Stop
from rules.language.placeholders import STAND_IN
from rules.language.text import OutputMissing

CARRIED_OVER = ("contact_id", "deal_id", "lines", "service_date", "service_end", *TAX_FIELDS)


class CreateDocument(LocalAction):
    name = "create_document"
    phrase = _("draft a document")
    phrase_with = _("draft a document (%(kind)s)")
    params = DocumentParams
    needs = (Contact,)
    causes = tuple(f"{kind}.created" for kind, _label in WRITTEN_KINDS)
    outputs = {"id": _("Document's id"), "number": _("Document's number"), "total": _("Total")}
    finds = "document"
    will = _("Draft for {target}: {subject}.")
    did = _("Drafted for {target}: {subject}.")

    def paths_read(self, params: Mapping[str, Any]) -> Mapping[str, str]:
        return {"lines_from": params["lines_from"]} if "lines_from" in params else {}

    def in_words(self, shown: Mapping[str, str]) -> str:
        phrases: dict[str, str] = {
            Kind.QUOTE: gettext("draft a quote"),
            Kind.ORDER: gettext("draft an order"),
            Kind.CONTRACT: gettext("draft a contract"),
            Kind.INVOICE: gettext("draft an invoice"),
        }
        return phrases.get(shown.get("kind", ""), str(self.phrase))

    def lock(self, events: Sequence[Event]) -> None:
        """In the order of the page that writes an invoice, so that one of the two comes first."""
        lock_documents(events)
        ranges = NumberRange.across_companies.filter(company__in={e.company_id for e in events})
        list(ranges.select_for_update(no_key=True).order_by("company", "kind").values("pk"))

    def prepare(self, situation: Situation) -> Proposal | Refusal | Skip:
        params, company = situation.rule.params, situation.company
        kind, decimals = Kind(params["kind"]), decimals_of(company.currency)
        try:
            is_copy = params.get("lines_from") == DOCUMENT
            values = _from_document(situation, kind) if is_copy else _from_price_list(situation)
            if not isinstance(values, dict):
                return values
            values |= {"kind": kind.value, "lines": cleaned_lines(values["lines"], decimals)}
        except ValidationError as error:
            [fault, *_others] = next(iter(error.update_error_dict({}).values()))
            return Refusal(fault.code or "invalid_lines", fault.messages[0], ErrorClass.VALIDATION)
        if (contact := situation.facts.get(Contact, values["contact_id"])) is None:
            message = gettext("There is no customer to make the document out to.")
            missing = Refusal("no_customer", message, ErrorClass.VALIDATION)
            return record_only_supposed(situation) or missing
        total = total_of(values["lines"], decimals)
        rows = Figures(values["lines"], company).rows
        text = "\n".join(f"{count} × {what}: {amount}" for what, count, *_price, amount in rows)
        summary = f"{kind.label}, {money(total, company, exact=True)}"
        return Proposal(text, contact.name, summary, values | {"total": str(total)})

    def expected_output(self, proposal: Proposal) -> dict[str, Any]:
        return super().expected_output(proposal) | {"total": proposal.values["total"]}

    def simulate(self, proposal: Proposal, facts: Facts) -> None:
        if source := facts.get(Document, proposal.values.get("source_id")):
            for document in facts.all(Document):
                if document.sale_id == source.sale_id:
                    facts.note_of_document(document.pk, billed_with=STAND_IN)

    def simulate_finding(self, proposal: Proposal, situation: Situation, made_up: int) -> int:
        draft, company = _draft(proposal), situation.company
        draft.pk, draft.company, draft.number = made_up, company, STAND_IN
        draft.issue_date = company.day_of(situation.now)
        situation.facts.add(draft)
        return made_up

    def apply(self, work: Proposals) -> Outputs:
        drafts = documents.create_all([(actor, _draft(proposal)) for actor, proposal in work])
        return [{"id": each.pk} | values_of(each, "number", "total") for each in drafts]


def _draft(proposal: Proposal) -> Document:
    field = Document._meta.get_field
    return Document(**{n: field(n).to_python(v) for n, v in proposal.values.items()})  # type: ignore[union-attr]


def _from_price_list(situation: Situation) -> dict[str, Any]:
    contact, deal = situation.contact, situation.deal
    return {
        "contact_id": contact.pk if contact else None,
        "deal_id": deal.pk if deal else None,
        "lines": _priced(situation),
    }


def _priced(situation: Situation) -> Lines:
    """Whoever has chosen the items has no say in their prices."""
    params, lines = situation.rule.params, []
    for item in cleaned_items(params.get("lines") or _output(situation, params["lines_from"])):
        if (product := situation.facts.products.get(item["code"])) is None:
            raise not_on_offer(item["code"])
        lines.append(line_for(product, Decimal(str(item["quantity"])), situation.company.currency))
    return lines


def _output(situation: Situation, path: str) -> Any:
    value: Any = situation.event.data
    for name in path.split("."):
        if not isinstance(value, dict) or (value := value.get(name)) is None:
            raise OutputMissing(path)
    return value


def _from_document(situation: Situation, kind: Kind) -> dict[str, Any] | Refusal | Skip:
    if not isinstance(source := document_of(situation), Document):
        return source
    named = {"document": source}
    if source.currency != situation.company.currency:
        message = gettext("%(document)s is in another currency than the company's.")
        raise ValidationError(message, "other_currency", named)
    values = values_of(source, *CARRIED_OVER)
    if kind != Kind.INVOICE:
        return values | {"origin_id": source.origin_of_a_copy(kind)}
    if source.is_invoice:
        message = gettext("%(document)s is an invoice itself, and is not billed again.")
        return Refusal.of_rule("wrong_kind", message % named)
    if not (source.is_issued or source.is_revised):
        message = gettext("%(document)s is still a draft, and cannot be billed.")
        raise ValidationError(message, "wrong_status", named)
    if situation.facts.document_state(source).billed_with:
        # A stop, since the steps after this one would take the quote for the invoice.
        return Stop("already_invoiced", gettext("%(document)s has an invoice already.") % named)
    return values | {"source_id": source.pk}
