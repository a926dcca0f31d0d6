"""When to try again."""

import random
from datetime import timedelta

GAPS = (
    timedelta(seconds=30),
    timedelta(minutes=2),
    timedelta(minutes=10),
    timedelta(hours=1),
    timedelta(hours=6),
)
JITTER = 0.2  # jobs that failed together should not come back together
LONGEST_WISH = timedelta(hours=24)


def gap(retries_spent: int, retry_after: timedelta | None) -> timedelta | None:
    """None when the retries are used up."""
    if retries_spent >= len(GAPS):
        return None
    return max(GAPS[retries_spent] * random.uniform(1 - JITTER, 1 + JITTER), wished(retry_after))


def wished(retry_after: timedelta | None) -> timedelta:
    """The receiver's Retry-After, within reason."""
    return max(timedelta(), min(retry_after or timedelta(), LONGEST_WISH))
