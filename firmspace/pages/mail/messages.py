"""One e-mail, the files that came with it, and those that rules attach."""

from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from firmspace.companies.models import Role
from firmspace.mail.models import Message, ReceivedFile, StoredFile
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.downloads import download


@requires(Role.MEMBER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    return render(request, "mail/message.html", {"mail": own_record(request, Message, pk)})


@requires(Role.MEMBER)
def attachment(request: MemberRequest, pk: int) -> FileResponse:
    file = own_record(request, ReceivedFile, pk)
    return download(file.name, file.content)


@requires(Role.MEMBER)  # who may be asked to approve a mail that has it
@require_safe
def stored_file(request: MemberRequest, pk: int) -> FileResponse:
    file = own_record(request, StoredFile, pk)
    return download(file.name, file.content)
