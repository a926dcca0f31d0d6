"""A claim on an outside job lasts only while its worker shows signs of life."""

import time
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection, transaction
from django.utils import timezone

from rules.engine.queue import transitions
from rules.models import Job

BEATS_A_LEASE = 5


def new_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


class LeaseKeeper:
    def __init__(self) -> None:
        self.beaten_at = time.monotonic()

    def keep(self, jobs: Iterable[Job]) -> None:
        """Call it often; it renews the leases only a few times in each."""
        if time.monotonic() - self.beaten_at < settings.LEASE_SECONDS / BEATS_A_LEASE:
            return
        try:
            if under_way := list(jobs):
                with transaction.atomic():
                    transitions.renew_all(under_way, new_end())
        except (DatabaseError, InterfaceError):
            connection.close()  # the next beat may get through
        else:
            self.beaten_at = time.monotonic()
