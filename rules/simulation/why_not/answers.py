"""What a rule made of one event, from its stored job and from the facts of that time."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.utils.translation import gettext as _

from firmspace.crm.models import Deal
from firmspace.events import catalogue
from firmspace.events.models import Event
from firmspace.web.retelling import retold
from rules.actions.verdicts import Skip
from rules.engine.decision.verdict import explain
from rules.language.watched import CHANGE
from rules.models import Job, Rule, RuleVersion, Run, Status
from rules.simulation.loop import Simulation
from rules.simulation.past.facts import Past
from rules.simulation.predictions import in_words
from rules.simulation.supposing import in_operation
from rules.simulation.why_not.unheard import why_unheard
from rules.simulation.world import Phase, RuleStep
from rules.triggers import phrase_of
from rules.triggers.records.changed import change_in_words

WITH_A_JOB = ("rule", "tries", "interventions__user", "reviews__decided_by")

Versions = Sequence[tuple[datetime, Rule]]  # of one rule, latest first


@dataclass(slots=True)
class Answer:
    event: Event  # unsaved, for a write that told no rule
    job: Job | None
    rule: Rule | None  # as it was at `judged_at`
    judged_at: datetime
    reason: str = ""
    values: list[str] = field(default_factory=list)
    # Of a workflow that has begun a run.
    run: Run | None = None
    steps: list[tuple[str, "Answer"]] = field(default_factory=list)  # each with its title

    @property
    def happened(self) -> str:
        event = self.event
        if event.type == catalogue.STAGE_ENTERED.name:
            return _("The deal entered %(name)s") % {"name": event.data["stage"].get("name", "")}
        if change := event.data.get(CHANGE):
            return change_in_words(change)
        return _("When %(trigger)s") % {"trigger": phrase_of(event.type)}


def versions_of(deal: Deal, rule_ids: Collection[int]) -> Mapping[int, Versions]:
    versions = defaultdict(list)
    for version in RuleVersion.objects.of(deal.company).filter(rule__in=rule_ids):
        versions[version.rule_id].append((version.at, version.as_rule()))
    return versions


def answer_to(event: Event, job: Job | None, versions: Versions) -> Answer:
    """As far as the records tell."""
    tried = max(job.tries.all(), key=lambda attempt: attempt.number, default=None) if job else None
    if job and tried and job.status != Status.CANCELLED:
        rule = next((rule for _at, rule in versions if rule.version == tried.rule_version), None)
        return Answer(event, job, rule, tried.started_at, retold(tried.message))
    answer = Answer(event, job, next((r for at, r in versions if at <= event.at), None), event.at)
    if job and job.status == Status.CANCELLED:
        answer.reason = job.cancelled_because
    elif job:
        answer.reason = _("Its job is still waiting.")
    elif answer.rule is None:
        answer.reason = _("The rule did not exist yet.")
    elif not event.pk:
        answer.reason = why_unheard(event, answer.rule)
    return answer


def add_checks(deal: Deal, answers: list[Answer]) -> None:
    """Ask the engine again, with the rule and the facts of that moment."""
    answers = [a for a in answers if a.job is None or a.job.status == Status.SKIPPED]
    if not answers:
        return
    answers.sort(key=lambda answer: (answer.judged_at, answer.job is not None))
    steps = [
        RuleStep(a.judged_at, Phase.DUE if a.job else Phase.EVENT, number, a.rule, a.event)
        for number, a in enumerate(answers)
        if a.rule
    ]
    runs = [answer.job.run for answer in answers if answer.job and answer.job.run]
    rules = [step.rule for step in steps] + [run.workflow for run in runs]
    past = Past(in_operation(deal.company), rules, steps[0].at)
    for run in runs:
        past.facts.add(run)
    for answer, result in zip(answers, Simulation(past, has_effects=False).run(steps), strict=True):
        job = answer.job
        failed = [f for f in explain(result.situation, at_the_event=job is None) if not f.passed]
        if job:  # its own record says why; the check only adds the values
            alike = (
                f for f in failed if isinstance(f.verdict, Skip) and f.verdict.code == job.code
            )
            failed = [finding for finding in alike if finding.compared]
        elif not failed:
            answer.reason = _("The rule applied, but its job is no longer stored.")
        elif isinstance(verdict := failed[0].verdict, Skip):
            other = _("The rule had another trigger then.")
            answer.reason = other if verdict.code == "rule_changed" else verdict.message
        else:
            answer.reason, failed = _("The rule was switched off."), []
        if failed:
            is_exit = failed[0].name == "exit"  # there, the conditions that hold are the reason
            telling = (c for c in failed[0].compared if bool(c.holds) == is_exit)
            answer.values += [in_words(compared, deal.company) for compared in telling]
