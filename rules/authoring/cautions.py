"""What is allowed in a rule or workflow, and probably not meant. It can be saved regardless."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from django.utils.translation import gettext as _

from firmspace.crm.models import Stage
from rules.authoring.cautioning import clashes, connections, forms, steps
from rules.authoring.cautioning.caution import Caution
from rules.authoring.converting.sequence import named
from rules.authoring.references import STAGE, Directory
from rules.models import Mode, Rule
from rules.triggers import TRIGGERS
from rules.triggers.hearing import Stages
from rules.triggers.records.changed import CHANGED


def cautions(rule: Rule) -> list[Caution]:
    directory = Directory(rule.company)
    if rule.replaced_by:
        message = _(
            "This rule has been turned into the workflow “%(name)s”. It only finishes what it had "
            "begun, and then leaves the list."
        )
        replaced = Caution("replaced", message % {"name": rule.replaced_by}, rule.replaced_by_id)
        return [replaced, *_gone(rule, directory)]
    stages: Stages = directory[STAGE].rows
    in_use = Rule.with_steps(rule.company).select_related("workflow").order_by("name", "pk")
    everyone = [each for each in in_use if not each.replaced_by_id]
    own = [rule, *(row for row in everyone if row.workflow_id == rule.pk)]
    acting = [r for r in everyone if r not in own and r.mode not in (Mode.OFF, Mode.SHADOW)]
    found = [*_finishing(rule, in_use), *_gone(rule, directory)]
    found += connections.read_only_crm(rule, own)
    found += clashes.circle(rule, [*own, *acting], stages)
    needs_replies = any(map(connections.if_no_mail_is_read, [*own, *acting]))
    for part in own:
        its = [*_impossible_values(part), *connections.unread_mail(part)]
        its += [*clashes.found(part, acting, everyone, stages), *forms.found(part)]
        if needs_replies:
            its += connections.unseen_replies(part)
        found += [replace(caution, step=part.step_key) for caution in its]
    return [*found, *steps.found(rule)]


def _finishing(workflow: Rule, in_use: Iterable[Rule]) -> Iterator[Caution]:
    if old := sorted((r for r in in_use if r.replaced_by_id == workflow.pk), key=lambda r: r.pk):
        message = _(
            "Earlier jobs still finish under the rules that this workflow has replaced: %(rules)s. "
            "Changing, pausing or switching off the workflow does not affect them."
        )
        yield Caution("finishing", message % {"rules": named(old)}, old[0].pk)


def _gone(rule: Rule, directory: Directory) -> Iterator[Caution]:
    for slot, sentence in directory.gone(rule):
        if slot.field is STAGE and not slot.step:
            advice = _(
                "This rule's stage has been deleted, so it matches nothing. Choose another stage."
            )
        else:
            advice = _("Choose again under “%(label)s”.") % {"label": slot.field.label}
        is_stage = directory[slot.field].model is Stage
        code = "deleted_stage" if is_stage else "missing"
        yield Caution(code, f"{sentence} {advice}", step=slot.step)


def _impossible_values(rule: Rule) -> Iterator[Caution]:
    """A stage or a choice may have been renamed since the rule was saved."""
    if rule.trigger in CHANGED:
        form = TRIGGERS[rule.trigger].params(rule.company, rule.trigger_params)
        for errors in form.errors.values():
            yield Caution("missing", " ".join(map(str, errors)))
