"""What a rule, saved or not, would have done had it been live during the last days."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core import formats
from firmspace.events.models import Change
from rules.actions import OUTSIDE, SENDING
from rules.actions.verdicts import Refusal, Skip
from rules.models import Mode, Rule
from rules.models.rule import WAIT
from rules.simulation.past.replay import replay
from rules.simulation.past.rounds import affordable_start
from rules.simulation.predictions import Fate, Prediction, about
from rules.simulation.supposing import in_operation, switched_on
from rules.simulation.workflows.drafts import live_rows
from rules.simulation.workflows.traffic import Traffic
from rules.simulation.world import Simulated, stored
from rules.triggers.chains import Chains
from rules.triggers.dates.date_reached import DATE_REACHED
from rules.triggers.dates.deal_idle import DEAL_IDLE
from rules.triggers.manual import MANUAL
from rules.triggers.records.changed import CHANGED
from rules.triggers.sequences import FOLLOWING
from rules.triggers.timetable.trigger import timetable_of

USUAL_DAYS, MOST_DAYS = 90, 3650
SHOWN = 100  # of each fate, the latest
_REASONS = 1000  # many name a person or a day, so they cannot all be counted


@dataclass(frozen=True, slots=True)
class Item:
    event_id: int | None  # none for a time, or the end of an earlier step
    deal_id: int | None
    about: str
    happened_at: datetime
    due_at: datetime | None
    prediction: Prediction


@dataclass(frozen=True, slots=True)
class Backtest:
    start: datetime
    end: datetime
    counts: Counter[Fate]
    reasons: list[tuple[str, int]]  # why it would not have acted, the most frequent first
    items: list[Item]  # in the order of their events
    unknowns: list[str]
    runs: Traffic | None = None  # of a workflow, whose other numbers are of its starts

    @property
    def matched(self) -> int:
        return self.counts.total() - self.counts[Fate.NO_JOB]


def backtest(rule: Rule, days: int = USUAL_DAYS, shown: int = SHOWN) -> Backtest:
    company, end = in_operation(rule.company), timezone.now()
    leaders = Chains(company.pk).before(rule) if rule.follows_id else []
    last, *steps = live_rows(switched_on(rule, company))
    chain = [*(switched_on(link, company) for link in reversed(leaders)), last]
    runs = Traffic(last) if steps else None
    asked = end - timedelta(days=days)
    start = affordable_start(chain[0], asked, end) if timetable_of(chain[0]) else asked

    counts, reasons = Counter[Fate](), Counter[str]()
    latest: dict[Fate, deque[Simulated]] = defaultdict(lambda: deque(maxlen=shown))
    for result in replay(chain, start, end, steps):
        if runs and result.situation.rule.step_key:
            runs.add(result)
            continue
        counts[result.fate] += 1
        latest[result.fate].append(result)
        if isinstance(verdict := result.verdict, (Skip, Refusal)) and (
            len(reasons) < _REASONS or verdict.message in reasons
        ):
            reasons[verdict.message] += 1
    items = [_item(rule, result) for results in latest.values() for result in results]
    items.sort(key=lambda item: (item.happened_at, item.event_id or 0))
    unknowns = list(_unknowns(chain, steps, start))
    if start > asked:
        cut = _("The schedule goes over so many records that only the time since %(day)s is shown.")
        day = formats.day(company.day_of(start), formats.as_read(company))
        unknowns.insert(0, cut % {"day": day})
    return Backtest(start, end, counts, reasons.most_common(10), items, unknowns, runs)


def _item(rule: Rule, result: Simulated) -> Item:
    event = result.event
    return Item(
        stored(event.pk),
        event.deal_id,
        about(event),
        event.at,
        None if result.fate == Fate.NO_JOB else result.at,
        Prediction.of(rule, result.verdict, result.fate),
    )


def _has_older_changes(rule: Rule, start: datetime) -> bool:
    return Change.objects.of(rule.company).filter(at__gte=start, announced=None).exists()


def _unknowns(chain: Sequence[Rule], steps: Sequence[Rule], start: datetime) -> Iterator[str]:
    rule, company, every = chain[-1], chain[-1].company, [*chain, *steps]
    actions, triggers = {link.action for link in every}, {link.trigger for link in every}
    first = Change.objects.of(company).order_by("at").values_list("at", flat=True).first()
    if first and first > start:
        day = formats.day(company.day_of(first), formats.as_read(company))
        yield _("The stored history begins on %(day)s. Nothing earlier is known.") % {"day": day}
    if DEAL_IDLE.name in triggers:
        yield _("A deal's idle time is missed if it began before the history and ended within it.")
    if DATE_REACHED.name in triggers:
        yield _("A past date that an import entered counts as if a person had entered it.")
    if not triggers.isdisjoint(CHANGED) and _has_older_changes(rule, start):
        yield _("What an import changed under version 0.1.0 counts as if a person had changed it.")
    if chain[0].trigger == MANUAL.name:
        yield _("Only the times at which someone really started the rule are replayed.")
    if any(link.announce for link in every):
        yield _("What its own changes would have set off, in this rule or others, is not replayed.")
    if len(chain) > 1:
        yield _("The earlier steps of the sequence are replayed too, as they are saved today.")
    if WAIT in actions:
        yield _("A wait is ended by what really happened, even if no step had then asked for it.")
    if any(step.trigger in FOLLOWING for step in steps):
        yield _("The end of another rule's job is known only if something was waiting for it then.")
    if any(step.mode == Mode.REVIEW for step in steps):
        yield _("Every approval counts as given at once.")
    if actions & SENDING.keys():
        yield _("A receiver's answer is not known. Every call counts as delivered, and on time.")
        yield _("Caps on mail and the limit on automatic answers are not applied.")
    if actions & OUTSIDE.keys() - SENDING.keys():
        yield _("What a model would have chosen is not known. Only its instruction is shown.")
    if rule.rollout < 100 and (rule.pk or -1) < 0:
        yield _("The roll-out will draw other records once the rule is saved.")
    yield _("How people, customers and other rules would have reacted is not known.")
    yield _("The team, the working hours and the connections count as they are today.")
