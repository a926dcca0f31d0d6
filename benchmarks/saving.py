"""What the engine adds to saving a deal that enters the stage of one delayed rule.

python -m benchmarks.saving [--postgres] [--only CASE]
"""

import argparse
import time
from statistics import median
from unittest.mock import patch

from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.stage import installation, verdict

SAVES, OTHER_RULES = 200, 500


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--only", choices=[case.__name__ for case in CASES.values()])
    options = parser.parse_args()
    with installation(postgres=options.postgres):
        from tests.firm import Firm

        for name, other_rule in CASES.items():
            if options.only not in (None, other_rule.__name__):
                continue
            firm = Firm(other_rule.__name__)
            firm.rule()
            for number in range(OTHER_RULES):
                other_rule(firm, number)
            extra, bare, whole = measure(firm)
            target, is_met = "at most 4 and 4", extra <= 4 and whole <= 4 * bare
            if other_rule is demanding:
                target, is_met = "at most 6 times", whole <= 6 * bare
            print(
                f"{name:<40}{extra} more statements,",
                f"{whole * 1000:.1f} ms, {whole / bare:.1f} times {bare * 1000:.1f} ms",
                verdict(is_met, target),
            )


def nothing(firm, n):
    pass


def elsewhere(firm, n):
    dated = {"trigger": "date.reached", "trigger_params": {"field": "deal.close_date"}}
    firm.rule(**({"stage": firm.lost}, {"trigger": "deal.won"}, dated)[n % 3])


def idle(firm, n):
    if n == 0:
        firm.rule(trigger="deal.idle", trigger_params={"days": 10})


def demanding(firm, n):
    firm.rule(conditions=[{"field": "deal.amount", "op": "gt", "value": str(1000 + n)}])


CASES = {
    "one rule": nothing,
    f"{OTHER_RULES} more, of other triggers and stages": elsewhere,
    "one more, whose timer the save resets": idle,
    f"{OTHER_RULES} more, whose conditions fail": demanding,
}


def measure(firm):
    """Saves with and without the engine take turns, so that both meet the same machine."""
    from firmspace.events import publishing

    def save(deal, subscribers):
        with patch.object(publishing, "subscribers", subscribers):
            began = time.perf_counter()
            firm.move(deal, firm.offer)
            return time.perf_counter() - began

    def statements(deal, subscribers):
        with CaptureQueriesContext(connection) as captured:
            save(deal, subscribers)
        return len(captured)

    deals, engine = firm.deals(2 * SAVES + 2), publishing.subscribers
    extra = statements(deals.pop(), engine) - statements(deals.pop(), [])
    times = [(save(deals.pop(), []), save(deals.pop(), engine)) for _ in range(SAVES)]
    assert firm.jobs() == ["queued"] * (SAVES + 1)
    return extra, *map(median, zip(*times, strict=True))


if __name__ == "__main__":
    main()
