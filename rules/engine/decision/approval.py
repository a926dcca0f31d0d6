"""Whether a proposal needs a person's yes first.

A job that has once been asked about acts only on an approval, whatever becomes of the reason.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from firmspace.events.snapshots import plain, snapshot
from rules.actions.base import Action
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal
from rules.engine.decision.caps import MailCount, cap_reached, count_sent
from rules.engine.decision.timing import is_very_late
from rules.engine.decision.verdict import decide
from rules.models import Job, Mode, Review, Rule

# What a yes covers, beside the proposal. Adding a name voids every approval that is waiting.
_COVERED = (
    *("trigger", "trigger_params", "follows_id", "stage_id"),
    *("action", "params", "message", "built_in", "archived_at"),
)


def fingerprint(rule: Rule, proposal: Proposal) -> str:
    # A yes to a quiet write is none to a write that sets off other rules.
    definition = snapshot(rule, (*_COVERED, "announce") if rule.announce else _COVERED)
    return sha256(json.dumps([definition, asdict(proposal)], sort_keys=True).encode()).hexdigest()


def attach_approvals(jobs: Sequence[Job]) -> None:
    """Give each claimed job its `last_approval`. Those on their first attempt cost no query."""
    tried = [job.pk for job in jobs if job.attempts > 1]
    rows = Review.across_companies.filter(job__in=tried).order_by("pk") if tried else ()
    latest = {approval.job_id: approval for approval in rows}
    for job in jobs:
        job.last_approval = latest.get(job.pk)


def reason_to_ask(
    job: Job,
    action: Action,
    proposal: Proposal,
    now: datetime,
    *,
    caps: bool = True,
    count: MailCount = count_sent,
) -> Review.Reason | None:
    """An approval of this very proposal lets it pass, unless a mail is very late since then.

    Only the `caps` take a lock and make a query. A simulation brings its own `count` for them.
    """
    rule, last = job.rule, job.last_approval
    is_mail = action.mails(proposal)

    def is_late(since: datetime) -> bool:
        since = max(since, job.postponed_to or since)
        return is_mail and is_very_late(rule, since, now, job.company)

    if last and last.decided_at and _approves(last, rule, proposal):
        return Review.Reason.LATE if is_late(last.decided_at) else None
    if reason := action.reason_to_ask(proposal):
        return reason
    if rule.mode == Mode.REVIEW and action.has_effect and _lot_of(job) < rule.review_percent:
        return Review.Reason.REVIEW_MODE if rule.review_percent == 100 else Review.Reason.SPOT_CHECK
    if is_late(job.due_at):
        return Review.Reason.LATE
    is_capped = caps and is_mail and proposal.capped
    if is_capped and (cap := cap_reached(job.company, *count(job, proposal.everyone, now))):
        return cap
    return Review.Reason.ASKED_BEFORE if last else None


def as_approved(job: Job, proposal: Proposal) -> Proposal:
    """What to carry out if nobody need be asked: an approver's edit replaces parts of it."""
    last = job.last_approval
    is_edited = last and last.edit and _approves(last, job.rule, proposal)
    return replace(proposal, **last.edit) if last and is_edited else proposal


def _approves(approval: Review, rule: Rule, proposal: Proposal) -> bool:
    is_approved = approval.status == Review.Status.APPROVED
    return is_approved and approval.fingerprint == fingerprint(rule, proposal)


def _lot_of(job: Job) -> int:
    """From 0 to 99, and the same on every try, so that no retry slips past a spot check."""
    return int(sha256(f"{job.event.trace_id} {job.pk}".encode()).hexdigest(), 16) % 100


def question(job: Job, situation: Situation, proposal: Proposal, reason: Review.Reason) -> Review:
    """The approval to open, not yet stored."""
    rule, now, earlier, verdict = job.rule, situation.now, job.last_approval, decide(situation)
    approval = Review(
        company=job.company,
        job=job,
        reason=reason,
        action=rule.action,
        rule_version=rule.version,
        proposal=asdict(proposal),
        data=_data_behind(situation),
        fingerprint=fingerprint(rule, proposal),
        grounds=fingerprint(rule, verdict if isinstance(verdict, Proposal) else proposal),
        earlier=earlier,
        opened_at=now,
        expires_at=now + timedelta(hours=job.company.review_expiry_hours),
    )
    responsible = earlier.owner_id if earlier else None
    approval.owner = situation.facts.team.first_with(rule.review_role, responsible, rule.owner_id)
    if earlier and earlier.fingerprint == approval.fingerprint:
        approval.edit = earlier.edit
    if earlier and not earlier.decided_at and earlier.expires_at > now:
        # Still the same unanswered question: a text that keeps changing must not stop its timers.
        approval.opened_at, approval.expires_at = earlier.opened_at, earlier.expires_at
        approval.last_notice = earlier.last_notice
    return approval


def _data_behind(situation: Situation) -> dict[str, Any]:
    """What the event froze, and the constants, variables and activity that the rule names."""
    rule, values = situation.rule, situation.text_values()
    live = _flat(
        {group: values[group] for group in ("constants", "variables")}
        | {group: situation.activity(group) for group in ("deal", "customer")}
    )
    named = {path: plain(value) for path, value in live if path in f"{rule.message} {rule.params}"}
    return dict(_flat(situation.event.data)) | named


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif value not in (None, ""):
            yield f"{prefix}{name}", value
