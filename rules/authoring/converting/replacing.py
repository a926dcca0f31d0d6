"""Puts a workflow in the place of its rules, in one transaction. No job is touched."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.locks import lock_triggers
from rules.authoring.converting.drafting import DraftedWorkflow
from rules.authoring.converting.planning import plan
from rules.authoring.converting.sequence import RuleSequence
from rules.authoring.service import rules
from rules.engine.queue.transitions import OPEN
from rules.models import Mode, Rule, Timer, TimerSetup, Turn, Use

CHUNK = 1000


@transaction.atomic
def convert(actor: Actor, rule: Rule, versions: str) -> Rule:
    """`versions` are those of the sequence that the person has looked at."""
    ids = [each.pk for each in RuleSequence(rule).rules]
    rows = Rule.objects.of(actor.company).filter(pk__in=ids).order_by("pk")
    list(rows.select_for_update(no_key=True))
    lock_triggers([actor.company.pk])  # no timer rings or is set meanwhile
    draft = plan(actor, rule).draft
    sequence, first = draft.sequence, draft.sequence.first
    if sequence.versions != versions:
        raise ValidationError(_("The rules have been changed meanwhile. Look again."), "changed")
    workflow = rules.create(actor, began_as=first.pk, **draft.values)
    _take_timers(first, workflow)
    rules.update_all([(actor, each.pk, {"replaced_by": workflow}) for each in sequence.rules])
    _copy_uses(first, workflow)
    _copy_turns(draft, workflow)
    return workflow


def _take_timers(first: Rule, workflow: Rule) -> None:
    """Its own would know nothing of dates that are overdue, or of a round that has begun."""
    for model in Timer, TimerSetup:
        rows = model.objects.of(first.company_id)
        rows.filter(rule=workflow).delete()
        rows.filter(rule=first).update(rule=workflow)


def _copy_uses(first: Rule, workflow: Rule) -> None:
    """A waiting job counts as a run that has started. Else the two could both act."""
    if not first.has_frequency_limit:
        return
    # The jobs first: one that ends meanwhile has left its use by the time those are read.
    waiting = first.jobs.filter(OPEN).select_related("event").defer("event__data")
    begun = [] if first.mode == Mode.SHADOW else list(waiting)
    used = Use.objects.of(first.company_id).filter(rule=first).values("record", "event_id", "at")
    uses = [Use(company_id=first.company_id, rule=workflow, **values) for values in used]
    uses += (Use.by(workflow, job.event, job.event.at) for job in begun)
    Use.across_companies.bulk_create(uses, batch_size=CHUNK, ignore_conflicts=True)


def _copy_turns(draft: DraftedWorkflow, workflow: Rule) -> None:
    turns = Turn.objects.of(workflow.company_id)
    last = dict(turns.filter(rule__in=draft.sequence.rules).values_list("rule", "user_id"))
    turns.bulk_create(
        Turn(company_id=workflow.company_id, rule=row, user_id=last[rule.pk])
        for row in workflow.step_rows.all()
        if (rule := draft.rules[row.step_key]).pk in last and rule.action == row.action
    )
