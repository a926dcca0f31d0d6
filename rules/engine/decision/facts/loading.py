"""Reads the live rows that some jobs need, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.db.models import Exists, Max, Model, OuterRef, Q
from django.utils import timezone

from firmspace.billing.models import Document
from firmspace.companies.models import Constant, Variable
from firmspace.companies.team import Team
from firmspace.core.planning import unindexed
from firmspace.crm.models import Contact, CustomField, Deal, Note, Task
from firmspace.events.catalogue import MAIL_REQUESTED
from firmspace.events.models import Event
from firmspace.mail.models import MailRequest, Message, StoredFile
from firmspace.mail.requesting import compose
from rules.actions import ALL_ACTIONS
from rules.actions.situation import Facts
from rules.engine.decision.checks import conditions
from rules.engine.decision.checks.restarts import can_restart
from rules.engine.decision.checks.steps import awaits_a_reply
from rules.engine.decision.facts.activity import activity_in, load_activity
from rules.engine.decision.facts.contacts import load_contacts
from rules.engine.decision.facts.documents import load_documents
from rules.engine.decision.facts.runs import load_runs, load_signals
from rules.engine.decision.facts.suppressions import load_suppressions
from rules.engine.decision.facts.takeovers import load_takeovers
from rules.engine.decision.facts.threads import load_threads
from rules.language.placeholders import OF_CUSTOMERS
from rules.models import Job, Mode, Rule, Status, Use
from rules.models.memory import record_of
from rules.triggers import REVERSIBLE, trigger_behind, trigger_for
from rules.triggers.base import REQUEST, first_type
from rules.triggers.records.deals import ARRIVALS
from rules.triggers.sequences import FOLLOWING

Pair = tuple[Rule, Event]
_FEW_RULES = 25

# What an event can be about. These are read by id; of any other model, all the company's rows.
SUBJECTS: dict[str, Any] = {
    "deal": Deal,
    "contact": Contact,
    "task": Task,
    "note": Note,
    "message": Message,
    "document": Document,
    "mailrequest": MailRequest,
}


def attach_rules(jobs: Sequence[Job]) -> None:
    """Give each job its rule and company as they are now."""
    followers = Rule.across_companies.filter(follows=OuterRef("pk")).exclude(mode=Mode.OFF)
    rows: Any = Rule.across_companies.all()
    rule_ids = {job.rule_id for job in jobs}
    # A join spares a query, but builds the company anew for each of its rules.
    with_company = rows.select_related if len(rule_ids) <= _FEW_RULES else rows.prefetch_related
    rules = with_company("company").annotate(followed=Exists(followers)).in_bulk(rule_ids)
    for job in jobs:
        job.rule = rules[job.rule_id]
        job.company = job.rule.company


def load_facts(
    pairs: Sequence[Pair],
    deals: Iterable[Deal] | None = None,
    *,
    to_write: bool = False,
    for_conditions: bool = False,
) -> dict[int, Facts]:
    """The facts by company id. A caller that has locked the events' deals passes them in."""
    companies = {rule.company_id: rule.company for rule, _ in pairs}
    teams = Team.across_companies(companies)
    facts = {pk: Facts(company, teams[pk]) for pk, company in companies.items()}
    runs, of_runs = load_runs(pairs)
    unread = {event.deal_id for _, event in (*of_runs, *(pairs if deals is None else ()))}
    deals, pairs = list(deals or ()), [*pairs, *of_runs]
    if unread := unread - {None, *(deal.pk for deal in deals)}:
        deals += Deal.across_companies.filter(pk__in=unread)
    for record in chain(runs, load_signals(pairs), _records(pairs, deals)):
        if record.company_id in facts:
            facts[record.company_id].add(record)
    for known in facts.values():
        _add_letters(known)
    load_activity(facts, pairs)
    load_suppressions(facts, pairs, for_conditions=for_conditions)
    if not for_conditions:
        _add_repeats(facts, pairs)
        load_takeovers(facts, pairs)
        load_contacts(facts, pairs, lock=to_write)
        load_documents(facts, pairs)
        load_threads(facts, pairs)
    return facts


def needs_of(rule: Rule) -> set[type[Model]]:
    needs = set(ALL_ACTIONS[rule.action].needs) | conditions.needs(rule)
    needs.update(trigger_for(rule.trigger).needs)
    texts = f"{rule.message} {rule.params} {rule.conditions}"
    if activity_in(texts).intersection(OF_CUSTOMERS) or awaits_a_reply(rule):
        needs.add(Contact)
    if any(".custom." in path for path in rule.params.get("values", ())):
        needs.add(CustomField)
    if rule.params.get("file_ids"):
        needs.add(StoredFile)
    named = {"constants": Constant, "variables": Variable}
    if rule.trigger == MAIL_REQUESTED.name:  # its texts come with each request
        return needs | set(named.values())
    return needs | {model for word, model in named.items() if word in texts}


def _add_letters(facts: Facts) -> None:
    requests = facts.all(MailRequest)
    for request in requests:
        request.company = facts.company
    facts.letters = {request.pk: letter for request, letter in compose(requests)}


def _records(pairs: Sequence[Pair], deals: list[Deal]) -> Iterator[Any]:
    yield from deals
    yield from load_uses(pairs)
    needs: set[Any] = set().union(*map(needs_of, {id(rule): rule for rule, _ in pairs}.values()))
    ids: dict[Any, set[int | None]] = defaultdict(set)
    for _, event in pairs:
        if event.subject_type not in ("", "deal"):
            ids[SUBJECTS[event.subject_type]].add(event.subject_id)
    if Contact in needs:
        ids[Contact] |= {event.contact_id for _, event in pairs} | {d.contact_id for d in deals}
    for model, wanted in ids.items():
        yield from model.across_companies.filter(pk__in=wanted)
    company_ids = {rule.company_id for rule, _ in pairs}
    for model in needs - set(SUBJECTS.values()):
        yield from model.across_companies.filter(company__in=company_ids).order_by("pk")
    yield from records_for([event for _, event in pairs])


def records_for(events: Sequence[Event]) -> Iterator[Model]:
    """What the events' triggers look up. Most cost no query."""
    by_trigger = defaultdict(list)
    for event in events:
        by_trigger[trigger_behind(event).name].append(event)
    for name, its_events in by_trigger.items():
        yield from trigger_for(name).records_for(its_events)


def load_uses(pairs: Sequence[Pair]) -> Iterable[Use]:
    limited = [(rule, event) for rule, event in pairs if rule.has_frequency_limit and rule.pk]
    if not limited:
        return ()
    calls = Job.across_companies.filter(
        rule=OuterRef("rule"), event=OuterRef("event_id"), sending=True
    )
    rows: Any = Use.across_companies.filter(
        rule__in={rule.pk for rule, _ in limited},
        record__in={record_of(event) for _, event in limited},
    )
    return list(rows.annotate(is_pending=Exists(calls)))


def earlier_uses(rule: Rule) -> list[Use]:
    """Unsaved: what the stored jobs have done, of a rule that has had no frequency limit."""
    acted = Q(status__in=[Status.SUCCEEDED, Status.UNKNOWN]) | Q(sending=True) | Q(in_doubt=True)
    jobs = rule.jobs.filter(acted).select_related("event").defer("event__data")
    return [Use.by(rule, job.event, job.ended_at or timezone.now()) for job in jobs.iterator()]


def _add_repeats(facts: dict[int, Facts], pairs: Sequence[Pair]) -> None:
    """Which jobs there are for what may have happened again, or has begun a sequence again."""
    steps = [(rule, event) for rule, event in pairs if event.pk and can_restart(event)]
    pairs = steps + [(r, event) for r, event in pairs if event.pk and event.type in REVERSIBLE]
    rule_ids = {rule.pk for rule, _ in pairs}
    if steps:
        rules = Rule.across_companies.filter(company__in={rule.company_id for rule, _ in steps})
        for leader in rules.filter(pk__in=rules.values("follows")):
            facts[leader.company_id].add(leader)
            rule_ids.add(leader.pk)
    rows = (
        _jobs_about([event for _, event in pairs], rule_ids)
        .exclude(event__data__has_key=REQUEST)  # asking for a job repeats nothing
        .values_list("company", "rule", "event__subject_id", "event__type")
        .annotate(newest=Max("event"), open_since=Max("event__at", filter=Q(ended_at=None)))
    )
    for company_id, rule_id, subject_id, event_type, newest, open_since in rows:
        if event_type in REVERSIBLE or event_type in FOLLOWING:
            facts[company_id].newest_events[rule_id, subject_id, event_type] = newest
            if open_since:
                facts[company_id].open_since[rule_id, subject_id] = open_since


def _jobs_about(events: Sequence[Event], rule_ids: set[int]) -> Any:
    related = Q(deal_id__in={event.deal_id for event in events if _is_about_its_deal(event)})
    if others := [event for event in events if not _is_about_its_deal(event)]:
        # A task or an invoice need not have a deal, so these are found among the later jobs.
        later = Job.across_companies.filter(
            rule__in=rule_ids,
            event__gte=min(event.pk for event in others),
            event__subject_id__in={event.subject_id for event in others},
        )
        related |= Q(pk__in=list(later.values_list("pk", flat=True)))
    # The planner might read every job of these rules instead of the few of these deals.
    return Job.across_companies.filter(related, unindexed(Q(rule__in=rule_ids)), run=None)


def _is_about_its_deal(event: Event) -> bool:
    return event.subject_type == "deal" or first_type(event) in ARRIVALS
