"""Which record each row means, and what it would change there.

Rows are matched to the records that existed when the import began, and no two rows to the same.
So no row depends on an earlier one having been written, and a dry run finds what a real one does.
"""

from typing import Any

from django.utils.translation import gettext as _

from firmspace.core.text import folded
from firmspace.crm.importing.choices import Rejected
from firmspace.crm.importing.headings import CUSTOMER, CUSTOMER_NAMES
from firmspace.crm.importing.notices import Notice
from firmspace.crm.importing.outcome import ImportOutcome, note
from firmspace.crm.importing.records import identity, namesakes
from firmspace.crm.importing.records.deleted import DeletedRecords, Describe
from firmspace.crm.importing.records.ledger import taken
from firmspace.crm.importing.records.memory import ImportMemory
from firmspace.crm.importing.records.plan import RowPlan
from firmspace.crm.importing.records.references import (
    Customers,
    name_of,
    owners_by_name,
    pop_customer,
)
from firmspace.crm.importing.records.stages import StageFinder
from firmspace.crm.importing.survey import Survey
from firmspace.crm.importing.values.answers import OPEN
from firmspace.crm.models import Contact
from firmspace.crm.services import contacts, deals
from firmspace.events.records import Records

_STAGE = ("pipeline", "stage", "status")
# An opt-out holds however often it was said, and the others are never held back either.
_NOT_REMEMBERED = {"email_opt_out", "own_id", "created_at", "currency", "owner", *_STAGE}


class Planner:
    service: Records

    def __init__(self, survey: Survey, outcome: ImportOutcome) -> None:
        self.company, self.ledger, self.outcome = survey.company, survey.ledger, outcome
        self.custom, self.overwrites = survey.custom, survey.choices.overwrite
        self.stages = StageFinder(survey.company, survey.choices.stages, survey.pipelines)
        self.customers = Customers(survey.ledger)
        self.memory = ImportMemory(survey.company, self.service.model, self.stages)
        self._clues = identity.Clues("own_id" in survey.fields, survey.has_rows_without_id)
        if survey.has_rows_without_id:
            self.ledger.add(self.memory.fingerprints())

    def match(self, row: int, values: dict[str, Any]) -> RowPlan:
        """Raises `Rejected`."""
        raise NotImplementedError

    def narrow(self, plan: RowPlan, stored: dict[str, Any]) -> None:
        """Leave only the values that differ from the stored ones. A new record has none."""
        plan.values.pop("own_id", None)
        if not stored:
            return
        created = plan.values.pop("created_at", None)  # exported ids depend on the stored one
        if created and self.company.day_of(created) != self.company.day_of(stored["created_at"]):
            self.outcome.notice(Notice.LATE_CREATION, plan.row)
        plan.values = {
            n: value for n, value in plan.values.items() if _differs(value, stored.get(n))
        }

    def _recall_deleted(self, describe: Describe) -> DeletedRecords:
        model = self.service.model._meta.model_name or ""
        return DeletedRecords(self.company, model, self.ledger, describe)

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
        self._namesakes = namesakes.Namesakes(self.company, self.ledger)
        self._were_edited = self.ledger.add(namesakes.contacts_as_created(self.company)) > 0
        self._deleted = self._recall_deleted(lambda v: namesakes.fingerprint_of(namesakes.flat(v)))

    def match(self, row: int, values: dict[str, Any]) -> RowPlan:
        named = values | {"name": name_of(values)}
        pk = self._contact(row, named)
        if pk is None and not named["name"]:
            raise Rejected(_("A new contact needs a name or an address."))
        if pk is None and not self.overwrites:
            self._deleted.keep_out(row, named)
        if pk is None and self._has_namesake(named):
            self.outcome.notice(Notice.NAMESAKE, row)
        if not values.get("email_opt_out"):
            values.pop("email_opt_out", None)  # they may have unsubscribed since the export
        values = values if pk else values | {"name": named["name"]}
        fingerprint = None if "external_id" in values else namesakes.fingerprint_of(named)
        return RowPlan(row, pk, values, said=_said(values), fingerprint=fingerprint)

    def narrow(self, plan: RowPlan, stored: dict[str, Any]) -> None:
        if stored:
            _leave_what_says_more(plan, stored)
        super().narrow(plan, stored)

    def _contact(self, row: int, values: identity.Values) -> int | None:
        if "email" not in values:
            found = self._by_id(row, values) or self._as_it_was(row, values)
            return found or self._namesakes.take(values, row)
        address = identity.address_key(values["email"])
        if self.ledger.mark(address, row) != row and not identity.id_keys("contact", values):
            self._be_first(address, row)
        found = self._by_id(row, values) or self._by_description(row, values, address)
        return found or self._as_it_was(row, values)

    def _as_it_was(self, row: int, values: identity.Values) -> int | None:
        if "external_id" in values and not self._were_edited:
            return None  # which spares most rows the search
        key = identity.imported_as(namesakes.fingerprint_of(values))
        return self._by_description(row, values, key)

    def _has_namesake(self, values: identity.Values) -> bool:
        """Where the row has an id, a second contact is no surprise."""
        return "external_id" not in values and bool(self.ledger.find(identity.any_name_key(values)))


class DealPlanner(Planner):
    service = deals

    def __init__(self, survey: Survey, outcome: ImportOutcome) -> None:
        super().__init__(survey, outcome)
        self._owners = owners_by_name(self.company)
        self._compared = {"amount", "close_date"}.intersection(survey.fields)
        has_names = not CUSTOMER_NAMES.isdisjoint(survey.fields)
        if not CUSTOMER.isdisjoint(survey.fields):
            self._compared.add("contact_id")
            clues = identity.Clues("contact_own_id" in survey.fields, has_names)
            self.ledger.add(identity.stored_contacts(self.company, clues))
        self.ledger.add(identity.stored_deals(self.company, self._compared, self._clues))
        if survey.has_rows_without_id:
            self.ledger.add(identity.deals_as_created(self.company, self._compared))
        self._deleted = self._recall_deleted(lambda v: identity.likeness(v, self._compared))

    def match(self, row: int, values: dict[str, Any]) -> RowPlan:
        customer = pop_customer(values)
        said = _said(values) | _references(values, customer)
        fingerprint = None if "external_id" in values else _fingerprint(said)
        contact = self.customers.find(customer)
        is_new = isinstance(contact, Contact) or (contact is None and "name" in customer)
        pk = self._by_id(row, values)
        if pk is None and fingerprint:
            pk = self._by_description(row, values, identity.imported_as(fingerprint))
        if pk is None and not is_new:
            likeness = identity.likeness(values | {"contact_id": contact}, self._compared)
            pk = self._by_description(row, values, likeness)
        if pk is None and "title" not in values:
            raise Rejected(_("A new deal needs a title."))
        if pk is None and not self.overwrites:
            self._deleted.keep_out(row, values | {"contact_id": contact if not is_new else 0})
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
        plan = RowPlan(row, pk, values, customer=customer, said=said, fingerprint=fingerprint)
        if isinstance(contact, int):
            plan.customer_id = contact
            plan.opts_out = contact if customer.get("email_opt_out") else None
        elif contact and customer.get("email_opt_out"):
            contact.email_opt_out = True  # an earlier row has drafted them
        return plan

    def narrow(self, plan: RowPlan, stored: dict[str, Any]) -> None:
        pipeline, name, status = (plan.values.pop(n, "") for n in _STAGE)
        stage = self.stages.find(pipeline, name, status, stored.get("stage_id"))
        plan.values["stage_id"] = stage.pk or stage
        super().narrow(plan, stored)


def _said(values: identity.Values) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in _NOT_REMEMBERED}


def _references(values: identity.Values, customer: identity.Values) -> dict[str, str]:
    """In the file's words: what they refer to may be renamed, or made only later."""
    pipeline, stage, status = (values.get(name, "") for name in _STAGE)
    said = {}
    if pipeline or stage or status:
        said["stage_id"] = folded(f"{pipeline}/{stage}/{'' if status == OPEN else status}")
    if who := customer.get("external_id") or customer.get("email") or customer.get("own_id"):
        said["contact_id"] = who
    elif "name" in customer:
        said["contact_id"] = identity.name_key(customer)
    if "owner" in values:
        said["owner_id"] = folded(values["owner"])
    return said


def _fingerprint(said: identity.Values) -> int:
    """Of a deal's row without an id."""
    return identity.fingerprint(identity.likeness(said, ("contact_id", "amount", "close_date")))


def _leave_what_says_more(plan: RowPlan, stored: dict[str, Any]) -> None:
    """A row that knows less of a contact than is stored takes nothing away."""
    values = plan.values
    for name, custom in plan.stand_ins.items():
        if stored.get(custom) and stored[name]:  # the first column is just empty this time
            values[custom] = plan.said[custom] = ", ".join(values.pop(name).splitlines())
            del plan.said[name]
    if "own_id" in values:  # an export has all of it, so what is missing was taken out
        return
    if "address" in values and namesakes.words(values["address"]) < namesakes.words(
        stored["address"]
    ):
        del values["address"]
    if "," in values.get("name", "") and identity.full_name(values) == identity.full_name(stored):
        del values["name"]
    if "name" not in values and stored["name"] == values.get("last_name") != name_of(values):
        values["name"] = name_of(values)  # it was made from the last name alone


def _differs(value: Any, stored: Any) -> bool:
    if value != stored and isinstance(value, str) and isinstance(stored, str):
        return value.splitlines() != stored.strip().splitlines()
    return bool(value != stored)
