"""All deals or contacts as rows, which an import reads back as they are."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from django.utils.translation import get_language

from firmspace.companies.models import Company
from firmspace.crm.importing.headings import CUSTOM, DEALS, FIELDS
from firmspace.crm.importing.records.identity import own_id
from firmspace.crm.models import Contact, CustomField, Deal
from firmspace.web.spreadsheets import number_cell

# By field of the import, where its value is.
_OF_CONTACTS = {
    name: name
    for name in (
        *("external_id", "name", "salutation", "first_name", "last_name", "organisation"),
        *("email", "phone", "address", "email_opt_out", "vat_id"),
    )
}
_OF_DEALS = {
    "external_id": "external_id",
    "title": "title",
    "pipeline": "stage__pipeline__name",
    "stage": "stage__name",
    "status": "stage__kind",
    "amount": "amount",
    "currency": "company__currency",
    "close_date": "close_date",
    "owner": "owner__email",
    "contact": "contact__name",
    "organisation": "contact__organisation",
    "email": "contact__email",
    "email_opt_out": "contact__email_opt_out",
    "contact_id": "contact__external_id",
}


def export_rows(
    company: Company, kind: str, has_opted_out: Callable[[str], bool] = lambda address: False
) -> Iterator[list[object]]:
    """`has_opted_out` knows the addresses that want no mail, whatever their contact says."""
    model: Any = Deal if kind == DEALS else Contact
    sources = _OF_DEALS if kind == DEALS else _OF_CONTACTS
    ids = {"own_id": ("pk", "created_at")}
    if kind == DEALS:
        ids["contact_own_id"] = ("contact_id", "contact__created_at")
    custom = [field.name for field in CustomField.for_record(model, company.pk)]
    headings = [FIELDS[kind][name].heading(get_language()) for name in (*sources, *ids)]
    yield [*headings, *(CUSTOM + name for name in custom)]

    paths = [*sources.values(), *(path for pair in ids.values() for path in pair), "custom"]
    for record in model.objects.of(company).order_by("pk").values(*paths).iterator():
        if (address := record[sources["email"]]) and has_opted_out(address):
            record[sources["email_opt_out"]] = True
        yield [
            *(_cell(record[path]) for path in sources.values()),
            *(record[pk] and own_id(record[pk], record[at]) for pk, at in ids.values()),
            *(_cell(record["custom"].get(name)) for name in custom),
        ]


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return number_cell(Decimal(str(value))) if isinstance(value, Decimal | float) else value
