"""Records as the plain data that messages and conditions see."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db.models import prefetch_related_objects

from firmspace.companies.models import User
from firmspace.core.scoping import CompanyOwned
from firmspace.crm.models import Contact, Deal, Stage, Task
from firmspace.events.catalogue import EventType
from firmspace.events.models import Event
from firmspace.events.snapshots import plain

Data = dict[str, Any]
CONTACT_COLUMNS = (
    *("name", "salutation", "first_name", "last_name", "organisation"),
    *("email", "phone", "address", "vat_id", "email_opt_out", "external_id", "custom"),
)
DEAL_COLUMNS = ("title", "amount", "close_date", "external_id", "custom")


def values_of(record: object, *names: str) -> Data:
    return {name: plain(getattr(record, name)) for name in names}


def customer_data(contact: Contact | None) -> Data:
    if contact is None:
        return {}
    return {"customer": values_of(contact, *CONTACT_COLUMNS)}


def deal_data(deal: Deal, stage: Stage | None, owner: User | None) -> Data:
    values = values_of(deal, *DEAL_COLUMNS)
    if deal.foreign_currency:
        values |= {"foreign_amount": plain(deal.foreign_amount), "currency": deal.foreign_currency}
    return {
        "deal": values | {"url": settings.PUBLIC_URL + deal.get_absolute_url()},
        "stage": values_of(stage, "name") if stage else {},
    } | owner_data(owner)


def owner_data(owner: User | None) -> Data:
    return {"owner": {"name": str(owner), "email": owner.email} if owner else {}}


def task_data(task: Task) -> Data:
    return {"task": values_of(task, "title", "kind", "due_date")}


def load_relations(deals: Sequence[Deal]) -> None:
    """So that the events about many deals take no more queries than that about one."""
    if len(deals) > 1:
        prefetch_related_objects(deals, "stage", "owner", "contact")


def event_about(
    kind: EventType,
    subject: CompanyOwned,
    *,
    deal: Deal | None = None,
    contact: Contact | None = None,
    data: Data | None = None,
) -> Event:
    """An unpublished event, with the deal and the customer frozen as they are now."""
    contact = contact or (deal.contact if deal else None)
    frozen = customer_data(contact) | (deal_data(deal, deal.stage, deal.owner) if deal else {})
    return Event(
        type=kind.name,
        subject_type=subject._meta.model_name or "",
        subject_id=subject.pk,
        deal_id=deal.pk if deal else None,
        stage_id=deal.stage_id if deal else None,
        contact_id=contact.pk if contact else None,
        data=frozen | (data or {}),
    )
