"""A company is no record of its own, but its settings have changes like one."""

from typing import Any

from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.events.models import Change
from firmspace.events.snapshots import snapshot


def record_settings(actor: Actor, before: Company, after: Company, **_: Any) -> None:
    old, new = snapshot(before), snapshot(after)
    changed = [name for name in new if old[name] != new[name]]
    Change.objects.create(
        company=after,
        at=timezone.now(),
        kind=Change.Kind.UPDATED,
        record_type="company",
        record_id=after.pk,
        before={name: old[name] for name in changed},
        after={name: new[name] for name in changed},
        user_id=actor.user_id,
        trace_id=actor.trace_id,
    )
