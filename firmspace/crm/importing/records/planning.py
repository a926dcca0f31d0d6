"""Which record each row means, and what it would change there.

Rows are matched to the records that existed when the import began, and no two rows to the same.
So no row depends on an earlier one having been written, and a dry run finds what a real one does.
"""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from firmspace.crm.importing.choices import Rejected
from firmspace.crm.importing.headings import CUSTOM
from firmspace.crm.importing.outcome import ImportOutcome, note
from firmspace.crm.importing.records import identity
from firmspace.crm.importing.records.ledger import taken
from firmspace.crm.importing.records.references import (
    Customers,
    name_of,
    owners_by_name,
    pop_customer,
)
from firmspace.crm.importing.records.stages import StageFinder
from firmspace.crm.importing.survey import Survey
from firmspace.crm.importing.values.cells import folded
from firmspace.crm.models import Contact
from firmspace.crm.services import contacts, deals
from firmspace.events.records import Records

_CUSTOMER_IDS = {"contact_id", "contact_own_id"}
_CUSTOMER_NAMES = {"contact", "first_name", "last_name", "organisation", "email"}


@dataclass(slots=True)
class RowPlan:
    row: int
    pk: int | None  # None creates a record
    values: dict[str, Any]  # under an attname there may be a draft, which is yet to get its id
    opts_out: int | None = None  # the id of a deal's customer who wants no e-mail


class Planner:
    service: Records

    def __init__(self, survey: Survey, outcome: ImportOutcome) -> None:
        self.company, self.ledger, self.outcome = survey.company, survey.ledger, outcome
        self.stages = StageFinder(survey.company, survey.choices.stages, survey.pipelines)
        self.customers = Customers(survey.ledger)
        self._clues = identity.Clues("own_id" in survey.fields, survey.has_rows_without_id)

    def match(self, row: int, values: dict[str, Any]) -> RowPlan:
        """Raises `Rejected`."""
        raise NotImplementedError

    def narrow(self, plan: RowPlan, stored: dict[str, Any]) -> None:
        """Leave only the values that differ from the stored ones. A new record has none."""
        values, custom = plan.values, stored.get("custom", {})
        values.pop("own_id", None)
        for name in [name for name in values if name.startswith(CUSTOM)]:
            values.setdefault("custom", dict(custom))[name.removeprefix(CUSTOM)] = values.pop(name)
        if stored:
            plan.values = {n: value for n, value in values.items() if _differs(value, stored[n])}

    def _by_id(self, row: int, values: identity.Values) -> int | None:
        ids = identity.id_keys(self.service.model._meta.model_name or "", values)
        for key in ids:
            self._be_first(key, row)
        for key in ids:
            if found := self.ledger.find(key):
                self._be_first(taken(found[0]), row)
                return found[0]
        return None

    def _by_description(self, row: int, values: identity.Values, key: str) -> int | None:
        return self.ledger.take(identity.unnumbered(key) if "external_id" in values else key, row)

    def _be_first(self, key: str, row: int) -> None:
        if (first := self.ledger.mark(key, row)) != row:
            raise Rejected(_("Row %(row)d has the same id or address.") % {"row": first})


class ContactPlanner(Planner):
    service = contacts

    def __init__(self, survey: Survey, outcome: ImportOutcome) -> None:
        super().__init__(survey, outcome)
        self.ledger.add(identity.stored_contacts(self.company, self._clues))
        self._knows_organisation = "organisation" in survey.fields

    def match(self, row: int, values: dict[str, Any]) -> RowPlan:
        named = values | {"name": name_of(values)}
        if "email" in values:
            description = identity.address_key(values["email"])
            first = self.ledger.mark(description, row)
            if first != row and not identity.id_keys("contact", values):
                self._be_first(description, row)
        else:
            by_name = identity.name_key if self._knows_organisation else identity.any_name_key
            description = identity.without_address(by_name(named))
        pk = self._by_id(row, values) or self._by_description(row, values, description)
        if pk is None and not named["name"]:
            raise Rejected(_("A new contact needs a name or an address."))
        if not values.get("email_opt_out"):
            values.pop("email_opt_out", None)  # they may have unsubscribed since the export
        return RowPlan(row, pk, values if pk else values | {"name": named["name"]})


class DealPlanner(Planner):
    service = deals

    def __init__(self, survey: Survey, outcome: ImportOutcome) -> None:
        super().__init__(survey, outcome)
        self._owners = owners_by_name(self.company)
        self._compared = {"amount", "close_date"}.intersection(survey.fields)
        has_names = not _CUSTOMER_NAMES.isdisjoint(survey.fields)
        if has_names or not _CUSTOMER_IDS.isdisjoint(survey.fields):
            self._compared.add("contact_id")
            clues = identity.Clues("contact_own_id" in survey.fields, has_names)
            self.ledger.add(identity.stored_contacts(self.company, clues))
        self.ledger.add(identity.stored_deals(self.company, self._compared, self._clues))
        if survey.has_rows_without_id:
            self.ledger.add(identity.deals_as_created(self.company, self._compared))

    def match(self, row: int, values: dict[str, Any]) -> RowPlan:
        customer = pop_customer(values)
        contact = self.customers.find(customer)
        is_new = isinstance(contact, Contact) or (contact is None and "name" in customer)
        pk = self._by_id(row, values)
        if pk is None and not is_new:
            likeness = identity.likeness(values | {"contact_id": contact}, self._compared)
            pk = self._by_description(row, values, likeness)
        if pk is None and "title" not in values:
            raise Rejected(_("A new deal needs a title."))
        if contact or is_new:
            values["contact_id"] = contact or self.customers.draft(customer)
        elif "external_id" in customer:
            note(self.outcome.unmatched_contacts, customer["external_id"])
        if owner := values.pop("owner", None):
            if folded(owner) in self._owners:
                values["owner_id"] = self._owners[folded(owner)]
            else:
                note(self.outcome.unmatched_owners, owner)
        values.pop("currency", None)
        if not customer.get("email_opt_out"):
            return RowPlan(row, pk, values)
        if isinstance(contact, Contact):
            contact.email_opt_out = True  # an earlier row has drafted them
        return RowPlan(row, pk, values, opts_out=contact if isinstance(contact, int) else None)

    def narrow(self, plan: RowPlan, stored: dict[str, Any]) -> None:
        pipeline, name, status = (plan.values.pop(n, "") for n in ("pipeline", "stage", "status"))
        stage = self.stages.find(pipeline, name, status, stored.get("stage_id"))
        plan.values["stage_id"] = stage.pk or stage
        super().narrow(plan, stored)


def _differs(value: Any, stored: Any) -> bool:
    if value != stored and isinstance(value, str) and isinstance(stored, str):
        return value.splitlines() != stored.strip().splitlines()
    return bool(value != stored)
