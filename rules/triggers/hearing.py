"""Which rules can hear what a rule writes, judged by the rules alone and not their conditions."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from firmspace.crm.models import Stage
from rules.actions import ALL_ACTIONS
from rules.models import Rule
from rules.triggers.records.changed import watched_by
from rules.triggers.records.deals import ARRIVALS, CLOSING_KINDS

Stages = Mapping[int, Stage]


def would_hear(listener: Rule, writer: Rule, stages: Stages) -> bool:
    """If the writer announced its writes."""
    action = ALL_ACTIONS[writer.action]
    if listener.trigger not in action.causes:
        return False
    target = stages.get(writer.params.get("stage_id") or 0)
    where = target.pk if target else None if ARRIVALS & {*action.causes} else writer.stage_id
    if where and listener.stage_id not in (None, where):
        return False
    if watched := watched_by(listener):
        if not any(map(watched.is_written_by, action.fields_written(writer.params))):
            return False
        return not target or watched.matches(target.name, listener.trigger_params.get("to"))
    return not target or CLOSING_KINDS.get(listener.trigger, target.kind) == target.kind


def listeners_of(writer: Rule, rules: Sequence[Rule], stages: Stages) -> list[Rule]:
    return [rule for rule in rules if would_hear(rule, writer, stages)] if writer.announce else []


def is_repeat(listener: Rule, writer: Rule) -> bool:
    """It would move the deal to where that has just been moved, which changes nothing."""
    is_move = listener.action == writer.action == "move_stage"
    return is_move and listener.params == writer.params


def circle_through(start: Rule, rules: Sequence[Rule], stages: Stages) -> list[Rule]:
    """The shortest way from the rule back to it, by announced writes and by steps."""

    def set_off_by(rule: Rule) -> Iterator[Rule]:
        yield from (each for each in listeners_of(rule, rules, stages) if not is_repeat(each, rule))
        yield from (each for each in rules if rule.pk in (each.follows_id, each.workflow_id))

    ways, seen = deque([[start]]), {start.pk}
    while ways:
        way = ways.popleft()
        for rule in set_off_by(way[-1]):
            if rule.pk == start.pk:
                return [*way, rule]
            if rule.pk not in seen:
                seen.add(rule.pk)
                ways.append([*way, rule])
    return []
