"""From a document to the jobs that have drafted or sent it, and from a run to its documents."""

from django.db.models import QuerySet

from firmspace.billing.models import Document
from firmspace.billing.services.delivery import DOCUMENT
from firmspace.events.models import Change
from firmspace.mail.models import MailRequest
from firmspace.web.access import MemberRequest
from rules.approvals.recheck import recheck
from rules.inbox.items import open_reviews_for
from rules.models import Job, Review, Run


def jobs_behind(document: Document) -> list[Job]:
    """Oldest first, and one for each run."""
    company = document.company_id
    made = Change.objects.of(company).filter(
        record_type="document", record_id=document.pk, kind=Change.Kind.CREATED
    )
    mails = MailRequest.objects.of(company).filter(purpose=DOCUMENT, record_id=document.pk)
    ids = [*made.values_list("job_id", flat=True), *mails.values_list("job_id", flat=True)]
    jobs = Job.objects.of(company).filter(pk__in=set(ids) - {None}).order_by("pk")
    joined = jobs.select_related("rule", "run__workflow")
    return list({job.run or job: job for job in joined}.values())


def approval_to_send(request: MemberRequest, document: Document) -> Review | None:
    """After an edit, that is the one for the new version."""
    waiting = open_reviews_for(request.actor, request.member.role)
    its = waiting.filter(proposal__values__document__id=document.pk)
    review = its.first()
    return its.first() if review and recheck(its) else review


def documents_of(run: Run) -> QuerySet[Document]:
    jobs = Job.objects.of(run.company_id).filter(run=run)
    made = Change.across_companies.filter(job_id__in=jobs.values("pk"), record_type="document")
    subjects = jobs.filter(event__subject_type="document")
    ids = [
        *made.values_list("record_id", flat=True),
        *subjects.values_list("event__subject_id", flat=True),
    ]
    return Document.objects.of(run.company_id).filter(pk__in=ids).order_by("pk")
