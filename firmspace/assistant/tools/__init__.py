"""All that a model can do. Its writes are actions, which `rules.actions.tools` offers here."""

from firmspace.assistant.tools.base import ChosenWrite, Draft, Tool, WriteTool
from firmspace.assistant.tools.reading import FindContacts, FindDeals, GetDeal, ListDocuments
from firmspace.billing.models import Document
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal

TOOLS: dict[str, Tool] = {
    tool.name: tool for tool in (FindContacts(), FindDeals(), GetDeal(), ListDocuments())
}

WRITES: dict[str, WriteTool] = {}


def offer(*tools: WriteTool) -> None:
    for tool in tools:
        TOOLS[tool.name] = WRITES[tool.name] = tool


def lock_records(company_id: int, write: ChosenWrite, other_deal_id: int | None = None) -> None:
    """Keep what the write is about as it is, from drafting to applying. Take these locks first."""
    named = write.arguments.get
    deals = Deal.objects.of(company_id).filter(pk__in=[named("deal_id"), other_deal_id])
    documents = Document.objects.of(company_id).filter(pk__in=[named("document_id")])
    for rows in (deals, documents):
        list(rows.order_by("pk").select_for_update(no_key=True).values("pk"))


def draft_of(actor: Actor, write: ChosenWrite) -> Draft:
    """What the write would do now. Raises `Refused`."""
    tool = WRITES[write.tool]
    return tool.draft(actor, tool.checked(write.arguments))
