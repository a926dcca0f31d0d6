"""A note is its author's to change. An admin may change any."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from firmspace.companies.models import Role
from firmspace.crm.models import Note
from firmspace.crm.services import notes
from firmspace.pages.deleting import confirm_and_delete
from firmspace.pages.forms.records import EditNoteForm
from firmspace.web.access import MemberRequest, requires


def _changeable(request: MemberRequest, pk: int) -> Note:
    rows = Note.objects.of(request.company)
    return get_object_or_404(
        rows if request.member.is_admin else rows.filter(author=request.user), pk=pk
    )


def _origin(request: MemberRequest, note: Note) -> str:
    """A note can be on a deal and a contact, and leads back to where it was opened."""
    record = note.contact if "on_contact" in request.GET else note.deal or note.contact
    return record.get_absolute_url() if record else reverse("contacts")


@requires(Role.MEMBER)
def edit(request: MemberRequest, pk: int) -> HttpResponse:
    note = _changeable(request, pk)
    form, origin = EditNoteForm(request, instance=note), _origin(request, note)
    if form.submit():
        return redirect(origin)
    return render(request, "notes/edit.html", {"form": form, "origin": origin})


@requires(Role.MEMBER)
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    note = _changeable(request, pk)
    return confirm_and_delete(request, notes, note, "notes/delete.html", _origin(request, note))
