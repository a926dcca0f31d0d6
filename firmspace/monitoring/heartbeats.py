"""Signs of life of the background work, so that its absence gets noticed."""

from datetime import datetime, timedelta

from django.utils import timezone

from firmspace.monitoring.models import Heartbeat

SWEEP, DAILY = Heartbeat.Kind.SWEEP, Heartbeat.Kind.DAILY

PAUSE = timedelta(seconds=30)
LONGEST_SILENCE: dict[str, timedelta] = {SWEEP: timedelta(minutes=15), DAILY: timedelta(hours=30)}

_written: dict[str, datetime] = {}  # by this process


def beat(kind: Heartbeat.Kind) -> None:
    now = timezone.now()
    if kind in _written and abs(now - _written[kind]) < PAUSE:
        return
    Heartbeat.objects.bulk_create(
        [Heartbeat(kind, now)], update_conflicts=True, unique_fields=["kind"], update_fields=["at"]
    )
    _written[kind] = now


def start_listening() -> None:
    """Count silence from now, or work that is never started at all would never be missed."""
    first = [Heartbeat(kind, timezone.now()) for kind in Heartbeat.Kind]
    Heartbeat.objects.bulk_create(first, ignore_conflicts=True)


def silences() -> dict[str, datetime]:
    """The kinds that have been silent for too long, and since when."""
    now, beats = timezone.now(), Heartbeat.objects.values_list("kind", "at")
    return {kind: at for kind, at in beats if now - at > LONGEST_SILENCE[kind]}
