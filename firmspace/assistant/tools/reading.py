"""Lists and texts are cut short, so that no record can fill the model's memory."""

from typing import Any

import pydantic
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from firmspace.assistant.tools.base import Arguments, Id, ReadTool, find
from firmspace.billing.models import DocumentStatus
from firmspace.companies.models import Company
from firmspace.core.search import LONGEST_SEARCH, matching
from firmspace.core.text import one_line
from firmspace.crm.models import Contact, Deal

ROWS, CHARACTERS = 10, 500

_CONTACT = ("id", "name", "organisation", "email", "email_opt_out")
_DEAL = ("id", "title", "amount", "close_date", "stage_id", "stage__name", "contact_id")


class Search(Arguments):
    query: str = pydantic.Field(max_length=LONGEST_SEARCH)


class OneDeal(Arguments):
    deal_id: Id


class OneContact(Arguments):
    contact_id: Id


class FindContacts(ReadTool):
    name = "find_contacts"
    label = _("Search contacts")
    description = "Read: find contacts by their name, organisation, e-mail address or phone number."
    arguments = Search

    def read(self, company: Company, arguments: Search) -> dict[str, Any]:
        contacts = Contact.objects.of(company)
        found = matching(contacts, arguments.query, "name", "organisation", "email", "phone")
        return newest(found, *_CONTACT)


class FindDeals(ReadTool):
    name = "find_deals"
    label = _("Search deals")
    description = "Read: find deals by words of their title or of their customer's name."
    arguments = Search

    def read(self, company: Company, arguments: Search) -> dict[str, Any]:
        fields = ("title", "contact__name", "contact__organisation")
        found = matching(Deal.objects.of(company), arguments.query, *fields)
        return newest(found, *_DEAL, "contact__name")


class GetDeal(ReadTool):
    name = "get_deal"
    label = _("Read a deal")
    description = "Read: one deal with its customer, its open tasks and its newest notes."
    arguments = OneDeal

    def read(self, company: Company, arguments: OneDeal) -> dict[str, Any]:
        deal = find(Deal, company, arguments.deal_id)
        deals, contacts = Deal.objects.of(company), Contact.objects.of(company)
        return {
            "deal": deals.filter(pk=deal.pk).values(*_DEAL, "owner__name").first(),
            "customer": contacts.filter(pk=deal.contact_id or 0).values(*_CONTACT).first(),
            "open_tasks": newest(deal.tasks.filter(done=False), "title", "due_date"),
            "notes": newest(deal.notes.all(), "body", "created_at"),
        }


class ListDocuments(ReadTool):
    name = "list_documents"
    label = _("List a contact's documents")
    description = "Read: a contact's newest quotes, orders, contracts and invoices."
    arguments = OneContact

    def read(self, company: Company, arguments: OneContact) -> dict[str, Any]:
        documents = find(Contact, company, arguments.contact_id).documents
        fields = ("id", "kind", "number", "status", "total", "paid", "due_date", "deal_id")
        return {
            "drafts": newest(documents.filter(status=DocumentStatus.DRAFT), *fields),
            "others": newest(documents.exclude(status=DocumentStatus.DRAFT), *fields),
        }


def newest(rows: QuerySet, *fields: str) -> dict[str, Any]:
    found = list(rows.order_by("-pk").values(*fields)[: ROWS + 1])
    items = [{name: _short(value) for name, value in row.items()} for row in found[:ROWS]]
    return {"items": items, "there_are_more": len(found) > ROWS}


def _short(value: Any) -> Any:
    return one_line(value, CHARACTERS) if isinstance(value, str) else value
