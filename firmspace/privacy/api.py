from typing import Any

from django.http import HttpResponse

from firmspace.api import ApiRequest, Routes
from firmspace.api.schemas import Shape
from firmspace.companies.models import Role
from firmspace.privacy.erasing import erase
from firmspace.privacy.exporting import export
from firmspace.privacy.models import Erasure
from firmspace.privacy.subject import Subject

Shown: Any = Shape(Erasure).output("Erasure", ["id", "contact_id", "user_id", "at"])

routes = Routes("privacy", readers=Role.ADMIN)


@routes.get("/contacts/{int:id}/export")
def export_contact(request: ApiRequest, id: int) -> HttpResponse:
    """All that is held about the contact, as one HTML file."""
    with request.company.locale():
        return export(Subject(request.company, id))


@routes.post("/contacts/{int:id}/erase", response=Shown)
def erase_contact(request: ApiRequest, id: int) -> Erasure:
    """Erases the contact and every copy, for good. Issued invoices are kept."""
    return erase(request.actor, id)
