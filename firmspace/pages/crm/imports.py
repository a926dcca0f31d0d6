from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from firmspace.companies.models import Role
from firmspace.crm.importing import uploads
from firmspace.crm.importing.export import export_rows
from firmspace.crm.importing.headings import FIELDS
from firmspace.crm.importing.permits import permitted_address
from firmspace.crm.models import Upload
from firmspace.mail.suppression.lookup import SuppressionList, standing
from firmspace.pages.forms.imports import MappingForm, UploadForm
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.paging import page_of
from firmspace.web.spreadsheets import csv_download


@requires(Role.ADMIN)
def start(request: MemberRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        upload = uploads.receive(request.actor, form.cleaned_data["file"])
        uploads.start_work(request.company.pk)
        return redirect(upload)
    recent = Upload.objects.of(request.company).defer("layout", "report").order_by("-pk")
    context = {"form": form, "action": permitted_address(), "page": page_of(request, recent)}
    return render(request, "imports/start.html", context)


@requires(Role.ADMIN)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    upload, step = own_record(request, Upload, pk), request.POST.get("step")
    if request.htmx:
        if not upload.is_busy:
            return HttpResponseClientRefresh()
        uploads.start_work(request.company.pk)  # in case the process that was at it has ended
        return render(request, "imports/progress.html", {"upload": upload})
    if step == "discard":
        uploads.discard(upload)
        return redirect("import")
    form = MappingForm(upload, request.POST if step in ("check", "import") else None)
    if step == "again":
        uploads.try_again(upload)
    elif not form.is_valid():
        return render(request, "imports/upload.html", {"upload": upload, "form": form})
    elif step == "check" or form.has_changed():  # only what was previewed is imported
        uploads.check_again(upload, form.choices())
    else:
        uploads.confirm(upload)
    uploads.start_work(request.company.pk)
    return redirect(upload)


@requires(Role.ADMIN)
def rejected_rows(request: MemberRequest, pk: int) -> FileResponse:
    try:
        file = uploads.rejected_rows_of(own_record(request, Upload, pk)).open("rb")
    except FileNotFoundError:
        raise Http404 from None
    return FileResponse(file, as_attachment=True, filename="rejected-rows.csv")


@requires(Role.ADMIN)
def export(request: MemberRequest, kind: str) -> HttpResponse:
    if kind not in FIELDS:
        raise Http404
    company = request.company
    rows = export_rows(company, kind, SuppressionList(standing([company.pk])).has_opted_out)
    return csv_download(f"{kind}-{company.today()}.csv", rows)
