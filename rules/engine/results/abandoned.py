"""Clears up after workers whose lease has run out."""

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.locks import paced_transaction
from firmspace.outbound.errors import CallFailed, ErrorClass
from rules.engine import faults
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.queue import transitions
from rules.engine.queue.claim import pick
from rules.engine.results import attempts, calls, retry
from rules.engine.results.endings import conclude
from rules.engine.results.outcomes import Outcome
from rules.models import Job


def recover_abandoned(only: Company | None = None) -> None:
    expired = Job.objects.of_one_or_all(only).filter(lease_until__lt=timezone.now())
    for job_id in list(expired.values_list("pk", flat=True)):
        with faults.contained(f"Job {job_id} could not be taken back"):
            _recover(expired.filter(pk=job_id))


@paced_transaction()
def _recover(expired: QuerySet[Job]) -> None:
    for job in pick(expired):
        attach_rules([job])
        with job.company.locale():
            (_after_sending if job.sending else _before_sending)(job)


def _before_sending(job: Job) -> None:
    message = _("The worker stopped before anything was sent.")
    outcome = Outcome.of_call(CallFailed(ErrorClass.TRANSIENT, "worker_lost", message))
    now = timezone.now()
    attempts.ended(job.tries.get(number=job.attempts), outcome, now).save()
    if job.retries < len(retry.GAPS):  # bounded, in case it is this job that kills its workers
        transitions.requeue(job, job.run_at, retries=job.retries + 1)
    else:
        conclude([(job, outcome)])


def _after_sending(job: Job) -> None:
    message = _("The worker stopped during the call.")
    failed = CallFailed(ErrorClass.UNKNOWN, "worker_lost", message, blames_dependency=False)
    attempt = job.tries.get(number=job.attempts)
    attempts.ended(attempt, Outcome.of_call(failed), timezone.now()).save()
    calls.fail_or_retry(attempt, failed)
