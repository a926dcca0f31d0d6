from typing import Any

from django.http import HttpResponse
from ninja import Query
from pydantic import AliasPath, Field

from firmspace.api import ApiRequest, Routes
from firmspace.api.schemas import Output, Shape
from firmspace.companies.models import Role
from firmspace.privacy.erasing import erase
from firmspace.privacy.exporting import export
from firmspace.privacy.mentions import Mention, mentions_of
from firmspace.privacy.models import Erasure
from firmspace.privacy.person.subject import Subject


class OtherRecord(Output):
    """It spells the contact's name or address, but is not linked to them."""

    key: str = Field(validation_alias=AliasPath("holder", "key"), examples=["note:17"])
    link: str = Field(description="The path of the page that shows it, if one does.")


class OtherRecords(Output):
    items: list[OtherRecord]


Shown: Any = Shape(Erasure, {"left": list[OtherRecord]}).output(
    "Erasure", ["id", "contact_id", "user_id", "at", "left"]
)

routes = Routes("privacy", readers=Role.ADMIN)


@routes.get("/contacts/{int:id}/export")
def export_contact(request: ApiRequest, id: int) -> HttpResponse:
    """All that is held about the contact, as one HTML file."""
    with request.company.locale():
        return export(Subject(request.company, id))


@routes.get("/contacts/{int:id}/mentions", response=OtherRecords)
def list_mentions(request: ApiRequest, id: int) -> dict[str, list[Mention]]:
    """The other records that erasing would leave as they are. They may mean someone else."""
    return {"items": mentions_of(Subject(request.company, id))}


@routes.post("/contacts/{int:id}/erase", response=Shown)
def erase_contact(request: ApiRequest, id: int, also: Query[list[str]] = []) -> Erasure:  # noqa: B006
    """Erases the contact and all that is linked to them, for good. Issued invoices are kept.

    Another record that mentions them is changed only if its key is in `also`, and is else `left`.
    """
    return erase(request.actor, id, also)
