"""Saving a draft, unless that would undo a colleague's save."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from firmspace.core.validation import refusal
from rules.admin import saving, switching
from rules.admin.workflow.editing import Editing
from rules.authoring.service import rules
from rules.models import Rule, RuleVersion


class Clash(Exception):
    """Since the editing began, someone else has changed something that the draft changes too."""

    def __init__(self, theirs: RuleVersion) -> None:
        self.theirs = theirs


def save(editing: Editing, replacing: str) -> Rule:
    """`replacing` is the number of a colleague's version that the person has agreed to replace."""
    request, saved, changes = editing.request, editing.saved, editing.changes()
    _insist_on_all(editing)
    if saved is None:
        return rules.create(request.actor, **changes)
    _refuse_clash(editing, saved, replacing)
    saving.insist_on_choice(request, saved, changes)
    with transaction.atomic():
        locked = Rule.objects.of(request.company).select_for_update(no_key=True).get(pk=saved.pk)
        _refuse_clash(editing, locked, replacing)
        with switching.reporting_cancellations(request, [saved]):
            workflow = rules.update(request.actor, saved, **changes)
            saving.settle(request, workflow)
    return workflow


def _insist_on_all(editing: Editing) -> None:
    """Names all that is missing at once."""
    errors: dict = {}
    try:
        editing.validated()
    except ValidationError as error:
        error.update_error_dict(errors)
    if not editing.draft.values["name"]:
        refusal("name", _("Give the workflow a name."), "required").update_error_dict(errors)
    if errors or editing.unread_cards():
        raise ValidationError(errors)


def _refuse_clash(editing: Editing, current: Rule, replacing: str) -> None:
    original = editing.original
    if str(current.version) != replacing and any(
        getattr(current, name) not in (mine, getattr(original, name))
        for name, mine in editing.changes().items()
    ):
        raise Clash(current.versions.select_related("author").get(number=current.version))
