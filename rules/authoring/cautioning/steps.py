"""The warnings that only a workflow's steps need."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.translation import gettext as _

from firmspace.billing.models import Product
from firmspace.events.catalogue import MESSAGE_RECEIVED
from rules.actions import ACTIONS
from rules.actions.outside.send_email import SendEmail
from rules.authoring.cautioning.caution import Caution
from rules.authoring.cautioning.forms import form_id_of
from rules.authoring.proofreading import missing_values, typos
from rules.language.conditions import fields_in
from rules.language.fields import NOT_REPLIED
from rules.language.placeholders import OUTPUTS
from rules.language.syntax import paths_in
from rules.models import Mode, Rule
from rules.models.rule import BRANCH
from rules.workflows.steps import trigger_of
from rules.workflows.tree import ACTION, ELSE, THEN, Placed, Step, walk


def found(workflow: Rule) -> Iterator[Caution]:
    for placed in walk(workflow.steps):
        if ACTION in placed.step:
            its = [*_of_an_action(workflow, placed), *_unsure_outputs(placed)]
        else:
            its = list(_of_a_branch(placed))
        yield from (replace(caution, step=placed.key) for caution in its)


def _of_an_action(workflow: Rule, placed: Placed) -> Iterator[Caution]:
    if obstacle := ACTIONS[placed.step[ACTION]].obstacle(workflow.company):
        yield Caution("obstacle", obstacle)
    takes_prices = placed.step.get("params", {}).get("lines_from", "").startswith(OUTPUTS)
    if takes_prices and not Product.objects.of(workflow.company).filter(active=True).exists():
        message = _("The price list has nothing on offer, so no document can be drafted from it.")
        yield Caution("empty_price_list", message)
    if _mails_strangers_unasked(workflow, placed.step):
        message = _(
            "Anyone can start this workflow with any address, and a document goes out despite "
            "an opt-out and counts towards no cap. Ask for approval of this step."
        )
        yield Caution("unapproved_document", message)
    for text in _texts(placed.step):
        for typo in typos(text, trigger_of(workflow, placed)):
            yield Caution("unknown_placeholder", typo.messages[0])
        yield from (
            Caution("missing_value", each) for each in missing_values(text, workflow.company)
        )


def _mails_strangers_unasked(workflow: Rule, step: Step) -> bool:
    is_public = workflow.trigger == MESSAGE_RECEIVED.name or form_id_of(workflow) is not None
    asks = step.get("review") or (workflow.mode == Mode.REVIEW and workflow.review_percent == 100)
    return ACTIONS[step[ACTION]].queues_mail and is_public and not asks


def _unsure_outputs(placed: Placed) -> Iterator[Caution]:
    may_be_skipped = tuple(f"{OUTPUTS}.{s['key']}." for s in placed.before if "conditions" in s)
    message = _(
        "“%(path)s” is missing whenever its step is skipped for its conditions. "
        "This step then fails, unless “default” stands in."
    )
    for text in _texts(placed.step):
        for path in paths_in(text):
            if path.startswith(may_be_skipped) and "default" not in text:
                yield Caution("unsure_output", message % {"path": path})


def _of_a_branch(placed: Placed) -> Iterator[Caution]:
    step = placed.step
    if BRANCH not in step:
        return
    if THEN not in step and ELSE not in step:
        yield Caution("empty_branches", _("Neither answer leads to a step of its own."))
    follows_a_mail = placed.before and placed.before[-1].get(ACTION) == SendEmail.name
    if follows_a_mail and "delay" not in step and NOT_REPLIED in fields_in(step[BRANCH]):
        message = _(
            "This is checked right after the e-mail, before anyone could reply. "
            "Give it a delay, or wait for an e-mail instead."
        )
        yield Caution("no_time_to_reply", message)


def _texts(step: Step) -> list[str]:
    in_params = ACTIONS[step[ACTION]].params.texts_in(step.get("params", {}))
    return [step.get("message", ""), *in_params.values()]
