"""The document that a proposed e-mail carries, and the inquiry that it answers."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache

from firmspace.billing.figures import Figures
from firmspace.billing.models import Document
from firmspace.billing.outgoing.pictures import page_as_png, page_count
from firmspace.billing.services.delivery import mail_progress
from firmspace.companies.models import Company, Role
from firmspace.core import formats
from firmspace.events.models import Event
from firmspace.intake.forms.answers import shown_answers
from firmspace.intake.models import Submission
from firmspace.mail.models import MailRequest, Message
from firmspace.mail.purposes import PURPOSES
from firmspace.mail.requesting import Progress
from firmspace.mail.sending import Attachment
from firmspace.web.access import MemberRequest, requires
from rules.approvals.differences import as_json, enclosure_in
from rules.inbox import items
from rules.models import Job, Review, Run

PAGES_SHOWN = 5
LONGEST_DATA = 20_000


def _attachment(review: Review, company: Company) -> Attachment:
    """Of what was proposed, whatever has become of the document since."""
    values = review.proposal["values"]
    if not (enclosure := enclosure_in(values)):
        raise Http404
    with company.locale():
        return PURPOSES[values["request"]["purpose"]].attach(enclosure)[0]


def _of_approval(request: MemberRequest, pk: int) -> Attachment:
    visible = items.reviews_for(request.actor, request.member.role)
    return _attachment(get_object_or_404(visible, pk=pk), request.company)


@requires(Role.MEMBER)
@never_cache
def pdf(request: MemberRequest, pk: int) -> HttpResponse:
    file = _of_approval(request, pk)
    headers = {"Content-Disposition": content_disposition_header(True, file.name)}
    return HttpResponse(file.content, file.media_type, headers=headers)


@requires(Role.MEMBER)
@never_cache
def picture(request: MemberRequest, pk: int, number: int) -> HttpResponse:
    if (png := page_as_png(_of_approval(request, pk).content, number)) is None:
        raise Http404
    return HttpResponse(png, "image/png")


def enclosure_of(review: Review, company: Company) -> dict[str, Any] | None:
    """For inbox/enclosure.html."""
    if not (sheet := enclosure_in(review.proposal["values"])):
        return None
    file = _attachment(review, company)
    figures = Figures(sheet["lines"], formats.as_read(company), sheet)
    documents = Document.objects.of(company).filter(kind=sheet["kind"], number=sheet["number"])
    count, document = page_count(file.content), documents.first()
    is_free = document and document.is_editable and mail_progress(document) != Progress.UNDER_WAY
    return {
        "name": file.name,
        "document": document,
        "may_edit": is_free,
        "figures": figures,
        "sums": figures.sums(Decimal(sheet["paid"])),
        "pages": range(1, min(count, PAGES_SHOWN) + 1),
        "has_more_pages": count > PAGES_SHOWN,
        "inquiry": _inquiry(_first_event(review.job), company),
    }


def _first_event(job: Job) -> Event:
    """Behind a delivery stands the job that has asked for it, and behind a step its run."""
    requests = MailRequest.objects.of(job.company_id).filter(event_id=job.event_id)
    job = Job.objects.of(job.company_id).filter(pk__in=requests.values("job_id")).first() or job
    runs = Run.objects.of(job.company_id).select_related("event")
    return run.event if (run := runs.filter(pk=job.run_id or 0).first()) else job.event


def _inquiry(event: Event, company: Company) -> Mapping[str, Any]:
    """Empty if the event is no mail, form or hook."""
    if event.subject_type == "message":
        mail = Message.objects.of(company).filter(pk=event.subject_id or 0).first()
        return {"mail": mail} if mail else {}
    if submission := Submission.objects.of(company).filter(event_id=event.pk).first():
        return {"answers": list(shown_answers(submission, formats.as_read(company)))}
    data = event.data.get("data")
    return {"data": Truncator(as_json(data)).chars(LONGEST_DATA)} if data else {}
