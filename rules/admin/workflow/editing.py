"""One request to the editor: takes what was typed, and finds what is wrong with the draft."""

from collections import defaultdict
from copy import deepcopy
from functools import cached_property
from typing import Any

from django.core.exceptions import BadRequest, ValidationError
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

from rules.admin.editor.errors import labelled_errors
from rules.admin.workflow import forms
from rules.admin.workflow.draft import SETTINGS, TRIGGER, EditorDraft
from rules.authoring.service import rules
from rules.models import Rule
from rules.models.rule import BRANCH
from rules.workflows.tree import kind_of, walk

START_CARD, EXIT_CARD, SETTINGS_CARD = "start", "exit", "settings"
PAGE = ""  # in place of a card, for the name, the mode and the workflow as a whole
_FORMS = {
    START_CARD: forms.StartForm,
    EXIT_CARD: forms.ExitForm,
    SETTINGS_CARD: forms.SettingsForm,
}
_CARDS = {
    **{name.removesuffix("_id"): START_CARD for name in TRIGGER},
    **{name.removesuffix("_id"): SETTINGS_CARD for name in SETTINGS},
    "exit_when": EXIT_CARD,
}
# For the conditions that a new branch lacks, or the service would look at no other step.
_STAND_IN = [{"field": "company.name", "op": "not_empty"}]

Faults = dict[str, dict[str, list[str]]]  # by card, and by the service's name for the part


def card_of(key: str) -> str:
    return f"step-{key}"


class Editing:
    def __init__(self, request: Any, saved: Rule | None, draft: EditorDraft) -> None:
        self.request, self.saved, self.draft = request, saved, draft

    @classmethod
    def sent(cls, request: Any, saved: Rule | None) -> "Editing":
        """With what the page's fields and the open card's hold."""
        typed = request.POST
        self = cls(
            request, saved, EditorDraft.unsealed(typed.get("draft", ""), request.company, saved)
        )
        self.draft.values |= {name: typed.get(name, "").strip() for name in ("name", "mode")}
        if card := self.draft.open_card:
            self._read(card, typed)
        return self

    def _read(self, card: str, typed: Any) -> None:
        form = self.form(card, typed)
        if form.is_valid():
            form.write()
            self.draft.unread.pop(card, None)
            return
        self.draft.unread[card] = {
            "fields": {k: v for k, v in typed.lists() if k not in ("draft", "csrfmiddlewaretoken")},
            "errors": labelled_errors(form),
        }

    def form(self, card: str, typed: Any = None) -> forms.CardForm:
        if typed is None and card in self.draft.unread:
            typed = MultiValueDict(self.draft.unread[card]["fields"])
        if card in _FORMS:
            return _FORMS[card](self.request, self.draft, typed)
        for placed in walk(self.draft.steps):
            if card_of(placed.key) == card:
                kind = forms.STEP_FORMS[kind_of(placed.step)]
                form = kind(self.request, self.draft, typed, placed)
                form.workflow_id = self.saved.pk if self.saved else None
                return form
        raise BadRequest("The draft has no such card.")

    def cards(self) -> list[str]:
        """In reading order."""
        steps = [card_of(placed.key) for placed in walk(self.draft.steps)]
        return [START_CARD, *steps, EXIT_CARD, SETTINGS_CARD]

    @cached_property
    def original(self) -> Rule | None:
        """The workflow as it was when the editing began."""
        if self.saved is None or self.saved.version == self.draft.version:
            return self.saved
        return self.saved.versions.get(number=self.draft.version).as_rule()

    def changes(self) -> dict[str, Any]:
        """Only these are saved, so that what a colleague has changed meanwhile stays."""
        return self.draft.changes_to(self.original) if self.original else self.draft.values

    def is_unsaved(self) -> bool:
        blank = EditorDraft.new({}).as_rule(self.request.company)
        return bool(self.unread_cards() or self.draft.changes_to(self.original or blank))

    def unread_cards(self) -> list[str]:
        return [card for card in self.cards() if card in self.draft.unread]

    def validated(self) -> Rule:
        """What saving would store. The name may still be missing."""
        values, errors = deepcopy(self.changes()), {}
        if values.get("name") == "":
            values["name"] = _("New workflow")
        for placed in walk(values.get("params", {}).get("steps", ())):
            if placed.step.get(BRANCH) == []:
                placed.step[BRANCH] = _STAND_IN
                errors[f"steps.{placed.key}.{BRANCH}"] = [ValidationError(_("Add a condition."))]
        try:
            workflow = rules.validate(self.request.actor, self.saved, **values)
        except ValidationError as error:
            error.update_error_dict(errors)
        if errors:
            raise ValidationError(errors)
        return workflow

    def faults(self) -> Faults:
        try:
            if self.changes():
                self.validated()
        except ValidationError as error:
            return faults_in(error)
        return {}

    def first_faulty(self, faults: Faults) -> str:
        faulty = (card for card in self.cards() if card in faults or card in self.draft.unread)
        return next(faulty, "")


def faults_in(error: ValidationError) -> Faults:
    faults: Faults = defaultdict(dict)
    for name, errors in error.update_error_dict({}).items():
        group, _dot, rest = name.partition(".")
        if group == "steps" and rest:
            key, _dot, part = rest.partition(".")
            card = card_of(key)
        else:
            card, part = _CARDS.get(group, PAGE), "conditions" if name == "exit_when" else name
        faults[card][part] = ValidationError(errors).messages
    return dict(faults)
