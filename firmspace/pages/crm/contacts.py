from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from firmspace.companies.models import Role
from firmspace.connectors.models import Link
from firmspace.core.search import matching
from firmspace.crm.doubles import with_the_same_address
from firmspace.crm.models import Contact
from firmspace.crm.services import contacts
from firmspace.mail.suppression.lookup import SuppressionList
from firmspace.pages.deleting import confirm_and_delete
from firmspace.pages.forms.records import CONTACT_SEARCH, ContactForm, NoteForm, contact_choices
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.paging import page_of
from rules.views.runs.timeline import runs_of

DOUBLES_NAMED = 10


@requires(Role.MEMBER)
def listing(request: MemberRequest) -> HttpResponse:
    found = matching(Contact.objects.of(request.company), request.GET.get("q", ""), *CONTACT_SEARCH)
    page = page_of(request, found.order_by(Lower("name"), "pk"))
    return render(request, "contacts/list.html", {"page": page})


@requires(Role.MEMBER)
def choices(request: MemberRequest) -> HttpResponse:
    """The options of a deal's customer field. Searching alone never changes the customer."""
    chosen = request.GET.get("contact", "")
    options = contact_choices(request.company, request.GET.get("q", ""), chosen)
    return render(request, "contacts/choices.html", {"options": options, "chosen": chosen})


@requires(Role.MEMBER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    contact = own_record(request, Contact, pk)
    note_form = NoteForm(request)
    if note_form.submit(contact=contact):
        return redirect("contact", pk)
    mails = contact.messages.prefetch_related("bounces", "files").order_by("-created_at", "-pk")
    Link.attach(request.company, [contact])
    context = {
        "contact": contact,
        "suppressions": SuppressionList.about(request.company, [contact.email]).of(contact.email),
        "doubles": with_the_same_address(contact)[:DOUBLES_NAMED],
        "deals": page_of(request, contact.deals.select_related("stage").order_by("-pk"), "deals"),
        "notes": page_of(request, contact.notes.select_related("author").order_by("-pk"), "notes"),
        "mails": page_of(request, mails, "mails"),
        "documents": page_of(request, contact.documents.order_by("-pk"), "documents"),
        "note_form": note_form,
    }
    return render(request, "contacts/contact.html", context | runs_of(contact))


@requires(Role.MEMBER)
def edit(request: MemberRequest, pk: int | None = None) -> HttpResponse:
    form = ContactForm(request, instance=None if pk is None else own_record(request, Contact, pk))
    if contact := form.submit():
        return redirect("contact", contact.pk)
    return render(request, "contacts/edit.html", {"form": form})


@requires(Role.MEMBER)
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    contact, listing = own_record(request, Contact, pk), reverse("contacts")
    return confirm_and_delete(request, contacts, contact, "contacts/delete.html", listing)
