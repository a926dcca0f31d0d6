"""An open journal page runs its company's due jobs, so that they run even without a ticker."""

import logging
from time import monotonic

from firmspace.companies.models import Company
from rules.engine.enqueue.timers import run_timers
from rules.engine.sweep import sweep_local

logger = logging.getLogger(__name__)

PAUSE = 10  # seconds

# Only saves queries. Two requests that slip through together still cannot claim the same job.
_not_before: dict[int, float] = {}


def nudge(company: Company) -> None:
    now = monotonic()
    if now < _not_before.get(company.pk, now):
        return
    _not_before[company.pk] = now + PAUSE
    try:
        run_timers(company, to_the_end=False)
        sweep_local(company)
    except Exception:
        logger.exception("The journal page could not sweep company %s.", company.pk)
