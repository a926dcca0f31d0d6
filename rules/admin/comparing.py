"""What differs between two versions, in words: of parameters, of texts, and step by step."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from django.utils.translation import gettext as _

from firmspace.crm.kinds import as_text
from rules.actions import ACTIONS
from rules.actions.params import ListField, MessagesField, Reference, References
from rules.actions.writing.param import ValuesField
from rules.approvals.differences import Stretch, stretches
from rules.authoring.references import Directory, declared
from rules.language.delays import Delay
from rules.language.values import in_order
from rules.models import Rule
from rules.models.rule import BRANCH, WAIT
from rules.workflows.tree import ACTION, BRANCHES, Step
from rules.workflows.wording import Wording, branch_label

Differences = dict[str, list[Stretch]]
Branch = tuple[Step, str] | None  # the step that it belongs to, and which of its branches


def compared(before: Mapping[str, str], after: Mapping[str, str]) -> Differences:
    pairs = {label: (before.get(label, ""), after.get(label, "")) for label in {**after, **before}}
    return {label: [Stretch(removed=a, added=b)] for label, (a, b) in pairs.items() if a != b}


def compared_text(before: str, after: str) -> Differences:
    return {_("Message"): list(stretches(before, after))} if before != after else {}


def step_changes(old: Rule, new: Rule, directory: Directory) -> Differences:
    """A step is the same one for as long as it has its key."""
    wording = directory.wording
    before, after = dict(_steps(old.steps)), dict(_steps(new.steps))
    titles = _titles(before, wording) | _titles(after, wording)
    moved, found = _moved(before, after), Differences()
    for key in {**after, **before}:
        step = (after.get(key) or before[key])[0]
        if key not in before:
            changes = {_("added"): [Stretch(added=_outline(step, wording))]}
        elif key not in after:
            changes = {_("deleted"): [Stretch(removed=_outline(step, wording))]}
        else:
            facets = (dict(_facets(side[key][0], wording, directory)) for side in (before, after))
            changes = compared(*facets)
            changes |= compared_text(before[key][0].get("message", ""), step.get("message", ""))
        if key in moved:
            changes[_("moved")] = [Stretch(added=_place(key, after, titles))]
        label = _("Step “%(step)s”, %(what)s")
        found |= {
            label % {"step": titles[key], "what": what}: each for what, each in changes.items()
        }
    return found


def _steps(steps: Sequence[Step], branch: Branch = None) -> Iterator[tuple[str, Any]]:
    for step in steps:
        yield step["key"], (step, branch)
        for name in BRANCHES:
            yield from _steps(step.get(name, ()), (step, name))


def _titles(steps: Mapping[str, Any], wording: Wording) -> dict[str, str]:
    """By key. They are numbered as in the editor."""
    return {
        key: f"{number}. {wording.title(step | {'delay': 'now'})}"
        for number, (key, (step, _branch)) in enumerate(steps.items(), 1)
    }


def _moved(before: Mapping[str, Any], after: Mapping[str, Any]) -> set[str]:
    """As few steps as explain the new order."""
    old, new = (
        [(key, _branch_id(side[key][1])) for key in side if key in before and key in after]
        for side in (before, after)
    )
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    stayed = {each for start, _start, size in blocks for each in old[start : start + size]}
    return {key for key, branch in new if (key, branch) not in stayed}


def _branch_id(branch: Branch) -> tuple[str, str] | None:
    return (branch[0]["key"], branch[1]) if branch else None


def _place(key: str, steps: Mapping[str, Any], titles: Mapping[str, str]) -> str:
    branch = steps[key][1]
    siblings = [k for k, (_step, its) in steps.items() if _branch_id(its) == _branch_id(branch)]
    if position := siblings.index(key):
        return _("after “%(step)s”") % {"step": titles[siblings[position - 1]]}
    if branch is None:
        return _("to the beginning")
    words = {"step": titles[branch[0]["key"]], "branch": branch_label(*branch)}
    return _("into the branch “%(branch)s” of “%(step)s”") % words


def _outline(step: Step, wording: Wording) -> str:
    return ": ".join(filter(None, (wording.step(step), step.get("message"))))


def _facets(step: Step, wording: Wording, directory: Directory) -> Iterator[tuple[str, str]]:
    part = step.get(WAIT, step)
    yield _("Name"), step.get("name", "")
    yield _("Conditions"), wording.conditions(step.get(BRANCH) or part.get("conditions", []))
    if WAIT in step:
        yield _("Trigger"), wording.trigger(_listener(step, directory))
        yield _("Longest wait"), str(Delay.parse(step["timeout"]).length)
        return
    yield _("Delay"), str(Delay.parse(step.get("delay", "now")))
    if ACTION in step:
        yield _("Action"), str(ACTIONS[step[ACTION]].phrase)
        yield from parameters(step, "params", directory)
        yield _("Ask for approval first"), labelled("review" in step)
        yield _("Other rules hear it"), labelled("announce" in step)


def _listener(step: Step, directory: Directory) -> Rule:
    follows_id = step[WAIT].get("trigger_params", {}).get("rule_id")
    return Rule(company=directory.company, follows_id=follows_id, **step[WAIT])


def parameters(
    part: Mapping[str, Any], group: str, directory: Directory
) -> Iterator[tuple[str, str]]:
    given = part.get(group, {})
    for name, field in declared(part)[group].base_fields.items():
        if isinstance(field, ValuesField):
            yield from _values(given.get(name, {}), directory.wording)
        elif name in given and isinstance(field, MessagesField | ListField):
            yield str(field.label), field.written(given[name])
        elif name in given:
            values = given[name] if isinstance(given[name], list) else [given[name]]
            if isinstance(field, Reference | References):
                words = map(directory[field].shown, values)
                yield str(field.label), ", ".join(words)
            else:
                choices = getattr(field.widget, "choices", None)
                yield str(field.label), ", ".join(labelled(value, choices) for value in values)


def _values(values: Mapping[str, Any], wording: Wording) -> Iterator[tuple[str, str]]:
    for path, source in in_order(values).items():
        yield str(wording.field(path).label), _("(cleared)") if source is None else as_text(source)


def labelled(value: Any, choices: Any = None) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return "" if value is None else str(dict(choices or ()).get(value, value))
