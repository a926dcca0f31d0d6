"""Actions, steps and workflows in words, in the reader's language."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext as _, ngettext

from firmspace.companies.models import Company
from firmspace.core.text import one_line
from firmspace.crm.models import CustomField, Stage
from firmspace.events.catalogue import STAGE_ENTERED
from rules.actions import ALL_ACTIONS
from rules.actions.params import Reference, References
from rules.actions.writing.param import ValuesField
from rules.language.conditions import all_in_words
from rules.language.delays import Delay
from rules.language.fields import Field, field_at
from rules.models import Rule
from rules.models.rule import BRANCH, WAIT
from rules.triggers import INTAKE, trigger_named
from rules.workflows.steps import outputs_of
from rules.workflows.tree import ACTION, ELSE, ON_FAILURE, THEN, Step, kind_of, walk

TOLD_STEPS = 3  # in a workflow's sentence
_OUTPUT = re.compile(r"\bsteps(?:\.\w+)+")
_TAG = re.compile(r"\{[{%][^{}]*[}%]\}")


class Wording:
    """Reads the names of each kind of row once, so keep one for a whole page."""

    def __init__(self, company: Company) -> None:
        self.company = company
        self._definitions = CustomField.objects.of(company)  # read once a custom field is named
        self._names: dict[Callable[..., Any], dict[int, str]] = {}

    def workflow(self, workflow: Rule) -> str:
        steps = [placed.step for placed in walk(workflow.steps)]
        told = [self._timed(step) for step in workflow.steps[:TOLD_STEPS]]
        listed = with_output_labels(workflow, ", ".join(told))
        words = {"trigger": self.trigger(workflow), "steps": listed}
        if more := len(steps) - len(told):
            return ngettext(
                "When %(trigger)s: %(steps)s, and %(more)d more step.",
                "When %(trigger)s: %(steps)s, and %(more)d more steps.",
                more,
            ) % (words | {"more": more})
        return _("When %(trigger)s: %(steps)s.") % words

    def step(self, step: Step) -> str:
        """Without its own name and its texts, and with no full stop."""
        return str(capfirst(self._timed(step)))

    def title(self, step: Step) -> str:
        return step.get("name") or self.step(step)

    def caption(self, step: Step) -> str:
        """Its title, with the beginning of its text, for where it stands among others like it."""
        text = one_line(_TAG.sub("…", step.get("message", "")), 40)
        if "name" in step or not text.strip("… "):
            return self.title(step)
        return f"{self.step(step)} " + _("“%(name)s”") % {"name": text}

    def field(self, path: str) -> Field:
        return field_at(path, self._definitions)

    def conditions(self, conditions: Sequence[Any]) -> str:
        return all_in_words(conditions, self._definitions)

    def bare_trigger(self, rule: Rule) -> str:
        """Completes "When …"."""
        if intake := INTAKE.get(rule.trigger):
            source_id = rule.trigger_params.get(intake.parameter)
            return intake.in_words_of(self._named(intake.sources).get(source_id))
        return trigger_named(rule.trigger).in_words_with(rule, self._definitions)

    def trigger(self, rule: Rule) -> str:
        """The same, with the rule's stage."""
        phrase = self.bare_trigger(rule)
        if rule.stage_id is None:
            return phrase
        stage = self._named(Stage.objects.of).get(rule.stage_id) or _("(a deleted stage)")
        if rule.trigger == STAGE_ENTERED.name:
            return _("a deal enters %(stage)s") % {"stage": stage}
        message = _("%(trigger)s and the deal is in %(stage)s")
        return message % {"trigger": phrase, "stage": stage}

    def action(self, name: str, params: Mapping[str, Any]) -> str:
        action = ALL_ACTIONS[name]
        fields, phrase = action.params.base_fields, str(action.phrase_with)
        told = (key for key in fields if params.get(key) and f"%({key})s" in phrase)
        return action.in_words({key: self._shown(fields[key], params[key]) for key in told})

    def _timed(self, step: Step) -> str:
        phrase, delay = self._gist(step), Delay.parse(step.get("delay", "now"))
        words = {"delay": delay, "action": phrase}
        return _("%(delay)s, %(action)s") % words if delay.amount else phrase

    def _gist(self, step: Step) -> str:
        if ACTION in step:
            return self.action(step[ACTION], step.get("params", {}))
        if BRANCH in step:
            return _("check whether %(conditions)s") % {"conditions": self.conditions(step[BRANCH])}
        listener = Rule(company=self.company, **step[WAIT])
        if leader_id := listener.trigger_params.get("rule_id"):
            listener.follows = self._rules.get(leader_id)
        words = {"time": Delay.parse(step["timeout"]).length, "trigger": self.trigger(listener)}
        return _("wait up to %(time)s until %(trigger)s") % words

    def _shown(self, field: forms.Field, value: Any) -> str:
        if isinstance(field, Reference | References):
            names, ids = self._named(field.rows), value if isinstance(value, list) else [value]
            return ", ".join(names.get(pk) or _("(no longer available)") for pk in ids)
        if isinstance(field, ValuesField):
            return ", ".join(self.field(path).in_a_sentence for path in value)
        return str(value)

    @cached_property
    def _rules(self) -> dict[int, Rule]:
        return Rule.objects.of(self.company).defer("params", "conditions", "message").in_bulk()

    def _named(self, rows: Callable[..., Any]) -> dict[int, str]:
        if rows not in self._names:
            self._names[rows] = {row.pk: str(row) for row in rows(self.company)}
        return self._names[rows]


def with_output_labels(workflow: Rule, text: str) -> str:
    """With the labels of the steps' outputs in place of their paths."""
    if not _OUTPUT.search(text):
        return text
    outputs = (each for placed in walk(workflow.steps) for each in outputs_of(placed.step))
    labels = {each.path: _("“%(name)s”") % {"name": each.label} for each in outputs}
    return _OUTPUT.sub(lambda path: labels.get(path[0], path[0]), text)


def branch_label(step: Step, branch: str) -> str:
    if branch == ON_FAILURE:
        return _("If it fails")
    if kind_of(step) == WAIT:
        return {THEN: _("If it happens"), ELSE: _("If time runs out")}[branch]
    return {THEN: _("Yes"), ELSE: _("No")}[branch]
