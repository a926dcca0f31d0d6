"""Asks what is to become of a rule's waiting jobs, and reports on the save."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _, ngettext

from rules.admin.pages import page
from rules.authoring import waiting
from rules.authoring.cautions import cautions
from rules.authoring.service import rules
from rules.authoring.waiting import Choice
from rules.models import Rule
from rules.simulation.impact import Impact, impact

CHOICE = "waiting_jobs"
MAX_MESSAGES = 5


class Undecided(Exception):
    """The form is valid, and nobody has been asked about the waiting jobs yet."""

    def __init__(self, rule: Rule, impact: Impact) -> None:
        self.rule, self.impact = rule, impact


def impact_of(request: Any, rule: Rule, values: dict[str, Any]) -> Impact | None:
    """None, unless a job or a run waits, or the work of a date would be dropped or done at once."""
    draft = rules.validate(request.actor, rule, **values)
    if not waiting.is_decisive(rule, draft):
        return None
    found = impact(rule, draft)
    is_under_way = found.waiting or (found.runs and found.runs.under_way)
    return found if is_under_way or found.dates.dropped or found.dates.at_once else None


def insist_on_choice(request: Any, rule: Rule, values: dict[str, Any]) -> None:
    if "_keep_editing" in request.POST:
        raise ValidationError(_("Your changes have not been saved yet."), "unsaved")
    is_answered = request.POST.get(CHOICE) in Choice.values
    if not is_answered and (impact := impact_of(request, rule, values)):
        raise Undecided(rule, impact)


def ask(request: Any, question: Undecided) -> HttpResponse:
    """The page carries the whole form, and sends it again with the answer."""
    own = ("csrfmiddlewaretoken", CHOICE)
    typed = [(name, v) for name, values in request.POST.lists() if name not in own for v in values]
    title = _("Save “%(name)s”?") % {"name": question.rule}
    return page(
        request, "confirm_save", title, rule=question.rule, impact=question.impact, typed=typed
    )


def settle(request: Any, rule: Rule) -> None:
    """Cancellations are reported by `switching`."""
    choice = request.POST.get(CHOICE, Choice.KEEP)
    count = waiting.settle(request.actor, rule, choice)
    if choice == Choice.RECOMPUTE:
        message = ngettext(
            "%(count)d waiting job has a new due time.",
            "%(count)d waiting jobs have new due times.",
            count,
        )
        messages.info(request, message % {"count": count})


def warn(request: Any, rule: Rule) -> None:
    """For a save that leaves the rule's page, which shows all of them anyway."""
    if "_continue" not in request.POST:
        for caution in cautions(rule)[:MAX_MESSAGES]:
            text = render_to_string("admin/rules/rule/caution.html", {"caution": caution}, request)
            messages.warning(request, text)
