"""A field of a deal or a contact has changed. The event has `change`, beside the record."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import User
from firmspace.crm.describe import Data, event_about
from firmspace.crm.models import Contact, CustomField, Deal, Stage
from firmspace.events.catalogue import DEAL_CREATED
from firmspace.events.models import Event
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Skip
from rules.language.conditions import shown_value
from rules.language.fields import field_at
from rules.language.watched import CHANGE, Rows, Watched, held_by, is_same
from rules.models import Rule
from rules.triggers.base import Trigger, happened_again
from rules.triggers.records.changed_params import SIDES, ChangeParams

_IN_WORDS = {
    (): _("%(field)s changes"),
    ("from",): _("%(field)s changes from “%(from)s”"),
    ("to",): _("%(field)s changes to “%(to)s”"),
    ("from", "to"): _("%(field)s changes from “%(from)s” to “%(to)s”"),
}


class FieldChanged(Trigger):
    needs = (Stage,)
    is_reversible = True

    def __init__(self, name: str, phrase: Any, groups: tuple[str, ...]) -> None:
        super().__init__(name, phrase, (*groups, CHANGE))
        self.params = ChangeParams.of(name.partition(".")[0])

    def in_words(self, rule: Rule) -> str:
        return self.in_words_with(rule, ())

    def in_words_with(self, rule: Rule, definitions: Iterable[CustomField]) -> str:
        params = rule.trigger_params
        field = field_at(params["field"])
        values = {side: shown_value(field, "eq", params[side]) for side in SIDES if side in params}
        named = field_at(field.path, definitions).in_a_sentence
        return str(_IN_WORDS[tuple(values)]) % {"field": named, **values}

    def is_meant_for(self, rule: Rule, event: Event) -> bool:
        field = event.data.get(CHANGE, {}).get("field")  # erasing a contact takes it away
        return field == rule.trigger_params["field"] and super().is_meant_for(rule, event)

    def misfit(self, rule: Rule, event: Event) -> Skip | None:
        params, change = rule.trigger_params, event.data[CHANGE]
        watched = Watched(params["field"])
        if all(watched.matches(change[side], params.get(name)) for name, side in SIDES.items()):
            return None
        return Skip("other_value", gettext("The rule waits for a change between other values."))

    def still_holds(self, situation: Situation) -> Skip | None:
        change, record = situation.event.data.get(CHANGE), situation.subject
        if not (change and record):
            return None
        watched, (before, after) = Watched(change["field"]), held_by(change)
        now, wanted = watched.held_in(vars(record)), situation.rule.trigger_params.get("to")
        if happened_again(situation):
            message = gettext("The field has changed again, so a newer job counts.")
        elif is_same(now, after):
            return None
        elif is_same(now, before):
            message = gettext("The field has been changed back.")
        elif watched.matches(watched.shown(now, rows_in(situation.facts)), wanted):
            return None
        else:
            message = gettext("The field no longer has the value that the rule waits for.")
        return Skip("no_longer_true", message)


DEAL_CHANGED = FieldChanged("deal.changed", _("a deal's field changes"), DEAL_CREATED.groups)
CONTACT_CHANGED = FieldChanged("contact.changed", _("a contact's field changes"), ("customer",))
CHANGED = {DEAL_CHANGED.name: Deal, CONTACT_CHANGED.name: Contact}


def watched_by(rule: Rule) -> Watched | None:
    return Watched(rule.trigger_params["field"]) if rule.trigger in CHANGED else None


def change_event(record: Deal | Contact, change: Data) -> Event:
    """Unpublished. A deal comes with its stage, owner and customer."""
    if isinstance(record, Deal):
        return event_about(DEAL_CHANGED, record, deal=record, data=change)
    return event_about(CONTACT_CHANGED, record, contact=record, data=change)


def written_value(path: str, value: Any) -> str:
    """For a page, in its language."""
    if value is None or isinstance(value, list | dict):
        return str(value or "")
    return shown_value(field_at(path), "eq", value)


def change_in_words(change: Data) -> str:
    field, words = field_at(change["field"]), {}
    for side in SIDES.values():
        text = written_value(field.path, change[side])
        words[side] = gettext("“%(name)s”") % {"name": text} if text else gettext("(empty)")
    return gettext("%(field)s changed from %(before)s to %(after)s") % {
        "field": field.label,
        **words,
    }


def rows_in(facts: Facts) -> Rows:
    return lambda model, pk: facts.team.user(pk) if model is User else facts.get(model, pk)


def rows_behind(watched: Watched, held: Iterable[Any]) -> Rows:
    """Reads the stages or people that a field has held, including people who have left."""
    model = watched.refers_to
    found = model._base_manager.in_bulk(set(filter(None, held))) if model else {}
    return lambda _model, pk: found.get(pk)
