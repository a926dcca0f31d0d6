"""Translates between the other CRM's records and our columns.

Our side of it is a flat dict of plain values, as in `Link.seen`: by attname, and custom fields as
`custom.NAME`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.companies.team import colleagues
from firmspace.connectors.models import CrmConnection, Link
from firmspace.connectors.remote import (
    Custom,
    Kind,
    RemoteContact,
    RemoteDeal,
    RemoteRecord,
    RemoteTask,
)
from firmspace.core.money import MOST_DECIMALS, decimals_of, rounded, with_decimals
from firmspace.core.text import one_line, storable
from firmspace.crm.kinds import READERS
from firmspace.crm.models import Contact, CustomField, Deal, Stage, Task
from firmspace.crm.services import contacts, deals, tasks
from firmspace.crm.services.custom_fields import stored_value
from firmspace.crm.validators import validate_address
from firmspace.events.snapshots import plain

Flat = dict[str, Any]
CUSTOM = "custom."
MODELS: dict[str, Any] = {"contact": Contact, "deal": Deal, "task": Task}
SERVICES: dict[str, Any] = {"contact": contacts, "deal": deals, "task": tasks}
_REMOTE: dict[str, Any] = {"contact": RemoteContact, "deal": RemoteDeal, "task": RemoteTask}
_CONTACT_TEXTS = ("name", "first_name", "last_name", "organisation", "phone")
_LARGEST_AMOUNT = 10**12


class Unmappable(Exception):
    """One side has something that the other lacks. The message is for people."""


def stand_in_id(status: str, pipeline_id: str) -> str:
    """Of the stage for won or lost deals, where the CRM has only a status for them."""
    return f"{status}:{pipeline_id}"


def field_id(on: str, key: str) -> str:
    return f"{on}:{key}"


def reference_of(record: RemoteRecord) -> tuple[Kind, str] | None:
    """The record that must be here before this one."""
    if isinstance(record, RemoteDeal) and record.contact_id:
        return "contact", record.contact_id
    if isinstance(record, RemoteTask) and record.deal_id:
        return "deal", record.deal_id
    return None


class RecordMapping:
    """It reads what it needs once, so make a new one for each batch."""

    def __init__(self, connection: CrmConnection) -> None:
        self.connection, self.company = connection, connection.company
        self._layout = connection.state.known_layout
        self._ids: dict[tuple[str, str], int | None] = {}

    def load_references(self, records: Iterable[RemoteRecord]) -> None:
        """So that `ours` makes no query for these, which are all of one kind."""
        wanted = set(filter(None, map(reference_of, records))) - self._ids.keys()
        if not wanted:
            return
        kind = next(iter(wanted))[0]
        links = self.connection.links_to(kind, [remote_id for _kind, remote_id in wanted])
        linked = dict(links.values_list("record_id", "remote_id"))
        here = MODELS[kind].across_companies.filter(pk__in=linked).values_list("pk", flat=True)
        self._ids |= dict.fromkeys(wanted) | {(kind, linked[pk]): pk for pk in here}

    def ours(self, record: RemoteRecord) -> Flat:
        """Raises `Unmappable`. Texts are cut to fit, and a value that we cannot hold is empty."""
        match record:
            case RemoteContact():
                return self._contact(record)
            case RemoteDeal():
                return self._deal(record)
            case RemoteTask():
                return self._task(record)
        return {}

    def theirs(self, kind: Kind, values: Mapping[str, Any]) -> dict[str, Any]:
        """For `Connector.create` and `update`, without what the CRM has no place for.

        Raises `Unmappable` for a stage, a person or a record that is not over there.
        """
        names = {field.name for field in fields(_REMOTE[kind])} if kind in _REMOTE else {"body"}
        result = {name: value for name, value in values.items() if name in names}
        for name in result.keys() & {"amount", "close_date", "due_date"}:
            read = READERS["number" if name == "amount" else "date"]
            result[name] = None if result[name] is None else read(result[name])
        if result.get("amount") is not None:
            result["currency"] = self.company.currency
        if "stage_id" in values:
            del result["stage_id"]
            result |= self._their_stage(values["stage_id"])
        for name in values.keys() & {"owner_id", "assignee_id"}:
            result["owner_id"] = self._their_owner(values[name])
        for name in values.keys() & {"contact_id", "deal_id"}:
            result[name] = self._their_id(name.removesuffix("_id"), values[name])
        custom = {
            key: None if values[name] in (None, "") else READERS[field.kind](values[name])
            for key, field in self.custom_fields(kind).items()
            if (name := CUSTOM + field.name) in values
        }
        return result | ({"custom": custom} if custom else {})

    def stage(self, remote_id: str, status: str) -> Stage | None:
        """A won or lost status wins over the stage, as in an import."""
        stage = self._stages.get(remote_id)
        if stage is None or status in ("open", stage.kind):
            return stage
        beside = (each for each in self._stages.values() if each.pipeline_id == stage.pipeline_id)
        return next((each for each in beside if each.kind == status), None)

    def custom_fields(self, kind: str) -> dict[str, CustomField]:
        """By the CRM's key."""
        prefix = field_id(kind, "")
        return {k.removeprefix(prefix): f for k, f in self._fields.items() if k.startswith(prefix)}

    def is_behind(self, record: RemoteRecord) -> bool:
        """Whether it names a stage, an owner or an option that the stored layout lacks."""
        if isinstance(record, RemoteDeal) and not self.stage(record.stage_id, record.status):
            return True
        if (owner_id := getattr(record, "owner_id", "")) and owner_id not in self._owners:
            return True
        known = self.custom_fields("deal" if isinstance(record, RemoteDeal) else "contact")
        return any(
            value and (key not in known or _custom_value(known[key], value) is None)
            for key, value in getattr(record, "custom", {}).items()
        )

    def _contact(self, contact: RemoteContact) -> Flat:
        values: Flat = {name: _fit(Contact, name, contact) for name in _CONTACT_TEXTS}
        values |= {"email": _address(contact.email), "email_opt_out": contact.email_opt_out}
        joined = f"{values['first_name']} {values['last_name']}".strip()
        values["name"] = values["name"] or joined or values["email"] or f"#{contact.id}"
        return values | self._custom("contact", contact.custom)

    def _deal(self, deal: RemoteDeal) -> Flat:
        if (stage := self.stage(deal.stage_id, deal.status)) is None:
            raise Unmappable(_("Its stage is in none of the pipelines."))
        return {
            "title": _fit(Deal, "title", deal) or f"#{deal.id}",
            "stage_id": stage.pk,
            "contact_id": self._referred_to(deal),
            "owner_id": self._owners.get(deal.owner_id),
            "close_date": plain(deal.close_date),
            **self._amount(deal.amount, deal.currency.upper()),
            **self._custom("deal", deal.custom),
        }

    def _task(self, task: RemoteTask) -> Flat:
        return {
            "title": _fit(Task, "title", task) or f"#{task.id}",
            "kind": task.kind,
            "details": storable(task.details).strip()[: _length(Task, "details")],
            "deal_id": self._referred_to(task),
            "assignee_id": self._owners.get(task.owner_id),
            "due_date": plain(task.due_date),
            "done": task.done,
        }

    def _amount(self, amount: Decimal | None, currency: str) -> Flat:
        values: Flat = {"amount": None, "foreign_amount": None, "foreign_currency": ""}
        if amount is None:
            return values
        if not amount.is_finite() or abs(amount) >= _LARGEST_AMOUNT:
            raise Unmappable(_("Its amount has more than twelve digits."))
        if currency in ("", self.company.currency):
            own = with_decimals(rounded(amount, decimals_of(self.company.currency)))
            return values | {"amount": plain(own)}
        foreign = plain(rounded(amount, MOST_DECIMALS))
        return values | {"foreign_amount": foreign, "foreign_currency": one_line(currency, 10)}

    def _custom(self, kind: str, custom: Custom) -> Flat:
        known = self.custom_fields(kind).items()
        return {CUSTOM + field.name: _custom_value(field, custom.get(key)) for key, field in known}

    def _referred_to(self, record: RemoteRecord) -> int | None:
        self.load_references([record])
        return self._ids[key] if (key := reference_of(record)) else None

    def _their_stage(self, stage_id: int) -> dict[str, str]:
        real = {stage.id for pipeline in self._layout.pipelines for stage in pipeline.stages}
        for remote_id, stage in self._stages.items():
            if stage.pk == stage_id and remote_id in real:
                return {"stage_id": remote_id, "status": stage.kind}
            if stage.pk == stage_id and remote_id.startswith(stand_in_id(stage.kind, "")):
                return {"status": stage.kind}
        raise Unmappable(_("%(crm)s does not have this stage.") % {"crm": self.connection})

    def _their_owner(self, user_id: int | None) -> str:
        if user_id is None:
            return ""
        if found := [remote_id for remote_id, pk in self._owners.items() if pk == user_id]:
            return found[0]
        message = _("%(crm)s has no user with this person's e-mail address.")
        raise Unmappable(message % {"crm": self.connection})

    def _their_id(self, kind: str, pk: int | None) -> str:
        if pk is None:
            return ""
        link = Link.objects.of(self.company).filter(kind=kind, record_id=pk).first()
        if link and link.remote_id:
            return link.remote_id
        message = _("The record that this belongs to is not in %(crm)s.")
        raise Unmappable(message % {"crm": self.connection})

    @cached_property
    def _owners(self) -> dict[str, int | None]:
        users = {user.email.lower(): user.pk for user in colleagues(self.company)}
        return {owner.id: users.get(owner.email.strip().lower()) for owner in self._layout.owners}

    @cached_property
    def _stages(self) -> dict[str, Stage]:
        return linked_rows(self.connection, Stage)

    @cached_property
    def _fields(self) -> dict[str, CustomField]:
        """One that the CRM has dropped keeps its values here."""
        current = {field_id(field.on, field.key) for field in self._layout.fields}
        rows = linked_rows(self.connection, CustomField)
        return {remote_id: row for remote_id, row in rows.items() if remote_id in current}


def linked_rows(connection: CrmConnection, model: Any) -> dict[str, Any]:
    """The pipelines, stages or custom fields in their order, by the CRM's id."""
    links = connection.links.filter(kind=model._meta.model_name)
    ids = dict(links.values_list("record_id", "remote_id"))
    return {ids[row.pk]: row for row in model.objects.of(connection.company_id) if row.pk in ids}


def columns(values: Flat, custom: Flat) -> Flat:
    """For a service, given the record's `custom` as it is now."""
    own = {name: value for name, value in values.items() if not name.startswith(CUSTOM)}
    if len(own) == len(values):
        return own
    given = {name.removeprefix(CUSTOM): values[name] for name in values if name not in own}
    kept = {name: value for name, value in custom.items() if name not in given}
    return own | {"custom": kept | {name: v for name, v in given.items() if v is not None}}


def _length(model: Any, name: str) -> int:
    return int(model._meta.get_field(name).max_length)


def _fit(model: Any, name: str, record: RemoteRecord) -> str:
    return one_line(getattr(record, name), _length(model, name))


def _address(text: str) -> str:
    try:
        validate_address(text.strip())
    except ValidationError:
        return ""
    return text.strip()


def _custom_value(field: CustomField, value: Any) -> Any:
    try:
        return stored_value(field, storable(value) if isinstance(value, str) else plain(value))
    except ValidationError:
        return None
