"""Takes one company through the steps. One that fails stops no other."""

from collections.abc import Iterable
from typing import TypedDict

from django.core.exceptions import ValidationError
from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.text import one_line
from firmspace.monitoring import heartbeats
from firmspace.runtime.daily.steps import Step
from firmspace.runtime.models import DailyRun
from rules.engine.faults import log_fault


class Result(TypedDict):
    name: str
    ok: bool
    counts: dict[str, int]
    message: str


def carry_out(run: DailyRun, steps: Iterable[Step]) -> list[Result]:
    """Each result is stored at once. A run that is taken up again keeps those that are good."""
    row = DailyRun.objects.of(run.company).filter(pk=run.pk)
    results: dict[str, Result] = {result["name"]: result for result in run.results}
    for step in steps:
        if step.name not in results or not results[step.name]["ok"]:
            with run.company.locale():
                results[step.name] = _result_of(step, run.company)
            row.update(results=list(results.values()))
    row.update(ended_at=timezone.now())
    heartbeats.beat(heartbeats.DAILY)
    return list(results.values())


def _result_of(step: Step, company: Company) -> Result:
    counts = {}
    try:
        counts = {str(name): count for name, count in step.run(company).items()}
        trouble = str(step.trouble) or _("Part of the work could not be done.")
        message = trouble if counts.get("errors") else ""
    except ValidationError as error:
        message = one_line(" ".join(error.messages), 300)
    except Exception as error:
        log_fault(f"The daily step {step.name} of company {company.pk} failed", error)
        connection.close_if_unusable_or_obsolete()
        message = _("An unexpected error stopped this step (%(kind)s). The server's log has more.")
        message %= {"kind": type(error).__name__}
    return Result(name=step.name, ok=not message, counts=counts, message=message)
