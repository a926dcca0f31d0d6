"""Judges a rule's conditions by the records as the facts have them. No effects, no queries."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from django.db.models import Model
from django.utils.translation import gettext as _, gettext_lazy
from pydantic_core import from_json, to_json

from firmspace.billing.describe import document_data
from firmspace.billing.models import Document
from firmspace.core.paths import found_at
from firmspace.crm.describe import DEAL_COLUMNS, customer_data, deal_data, owner_data, task_data
from firmspace.crm.kinds import as_boolean
from firmspace.crm.models import Contact, CustomField, Stage, Task
from firmspace.events.snapshots import plain
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Refusal, Skip
from rules.engine.decision.checks.findings import Compared, Objection
from rules.language.comparing import ANY_DAY, DATED, compare
from rules.language.conditions import (
    MAX_LENGTH,
    Clause,
    Condition,
    clauses,
    fields_in,
    in_words,
    shown_value,
)
from rules.language.fields import BUILT_IN, NOT_REPLIED, UNPAID, field_at
from rules.language.placeholders import ACTIVITY
from rules.language.values import OPT_OUT
from rules.language.work import Cap, TooMuchWork, size_of, spend
from rules.models import Rule
from rules.triggers.steps import began_at
from rules.triggers.timetable.trigger import is_about_a_list

_READS: dict[str, type[Model]] = {"customer.": Contact, "stage.": Stage, ".custom.": CustomField}
# What is so, by the value of a field whose label is a statement.
_FACTS = {
    NOT_REPLIED: {
        False: gettext_lazy("The customer has replied in the meantime."),
        True: gettext_lazy("The customer has not replied, and the rule requires a reply."),
    },
    UNPAID: {
        False: gettext_lazy("There is no unpaid invoice, and the rule requires one."),
        True: gettext_lazy("The invoice is still unpaid, and the rule requires it to be paid."),
    },
    OPT_OUT: {
        False: gettext_lazy("The rule is only for customers who have opted out of e-mail."),
        True: gettext_lazy("The customer wants no e-mail."),
    },
}


def needs(rule: Rule) -> set[type[Model]]:
    paths = fields_in(rule.conditions)
    return {model for part, model in _READS.items() if any(part in path for path in paths)}


def asks_for_opt_out(rule: Rule) -> bool:
    return OPT_OUT in fields_in(rule.conditions)


def all_hold(situation: Situation) -> Skip | Refusal | None:
    """A refusal says that they are too much work to judge."""
    if not situation.rule.conditions or is_about_a_list(situation.event):
        return None
    try:
        with Cap():
            failed = _first_to_fail(situation)
    except TooMuchWork as error:
        return Refusal.of_rule(error.code, str(error))
    if failed is None:
        return None
    clause, misfits = failed
    objection = clause.objection.to(situation, situation.facts)
    if misfits:
        return Skip(objection.code, " ".join([objection.message, *map(_of_another_kind, misfits)]))
    return objection


def may_hold(situation: Situation) -> Skip | None:
    """At the event. What cannot be judged gets a job, which fails and so tells someone."""
    verdict = all_hold(situation)
    return verdict if isinstance(verdict, Skip) else None


def hold(situation: Situation, most: int) -> bool:
    """For whoever needs no reason, which takes longest. Raises `TooMuchWork` past `most`."""
    with Cap(most):
        return is_about_a_list(situation.event) or _first_to_fail(situation) is None


def _first_to_fail(situation: Situation) -> "tuple[_Clause, list[Any]] | None":
    """With the values in it that could not be compared."""
    for clause in _parsed(to_json(situation.rule.conditions)):
        misfits = []
        for test in clause.tests:
            found, holds = test.judge(situation)
            if holds:
                break
            if holds is None:
                misfits.append(found)
        else:
            return clause, misfits
    return None


def compared(situation: Situation) -> list[Compared]:
    """All of them, even after one has failed, as far as the cap on work allows."""
    if is_about_a_list(situation.event):
        return []
    definitions, results = situation.facts.all(CustomField), []
    with suppress(TooMuchWork), Cap():
        for clause in _parsed(to_json(situation.rule.conditions)):
            for test in clause.tests:
                found, holds = test.judge(situation)
                spend(size_of(found))  # it is copied
                path, op, wanted = test.condition
                problem = _of_another_kind(found) if holds is None else ""
                worded = partial(shown_value, field_at(path, definitions), op)
                label = test.condition.as_label(definitions)
                results.append(Compared(label, plain(found), wanted, bool(holds), problem, worded))
    return results


def _of_another_kind(found: Any) -> str:
    return _("“%(found)s” is a value of another kind.") % {"found": str(found)[:MAX_LENGTH]}


def value_at(path: str, situation: Situation) -> Any:
    return _finder(path)(situation)


class _Test:
    """One condition, with all that can be settled before a record is known."""

    def __init__(self, condition: Condition) -> None:
        self.condition, self.find = condition, _finder(condition.field)
        self.built_in = BUILT_IN.get(condition.field)

    def judge(self, situation: Situation) -> tuple[Any, bool | None]:
        """The value found, and whether the condition holds: None, if they cannot be compared."""
        path, op, wanted = self.condition
        kind = (self.built_in or field_at(path, situation.facts.all(CustomField))).kind
        today = situation.company.day_of(situation.now) if kind in DATED else ANY_DAY
        found = self.find(situation)
        try:
            return found, compare(found, op, wanted, kind, today)
        except ValueError:
            spend(size_of(found))  # a list or an object is spelt out in the reason
            return found, None


class _Clause:
    def __init__(self, conditions: Clause) -> None:
        self.tests = [_Test(condition) for condition in conditions]
        self.objection = Objection("no_longer_true", partial(_does_not_hold, conditions))


@lru_cache(maxsize=2000)
def _parsed(conditions: bytes) -> list[_Clause]:
    """Kept by their JSON and not by their rule, so that no edit or draft meets older ones."""
    return [_Clause(clause) for clause in clauses(from_json(conditions))]


def _does_not_hold(clause: Clause, facts: Facts) -> str:
    """Says what is so, or else what is required: a bare condition would read as the reason."""
    path, op, value = clause[0]
    if len(clause) == 1 and path in _FACTS and op in ("eq", "ne"):
        wants_yes = as_boolean(value) == (op == "eq")
        return str(_FACTS[path][not wants_yes])
    words = in_words(clause, facts.all(CustomField))
    return _("A condition does not hold. It requires: %(clause)s.") % {"clause": words}


def _finder(path: str) -> Callable[[Situation], Any]:
    """Finds what a text would, but in each record as it is now. A deleted one has no values."""
    group, _dot, name = path.partition(".")
    if path in _ANSWERS:
        return _ANSWERS[path]
    if path in ACTIVITY:
        return lambda situation: situation.activity(group).get(name)
    if group == "deal" and name in DEAL_COLUMNS:
        return partial(_column_of_deal, name)
    values = _VALUES.get(group, _other_values)
    return lambda situation: found_at(path, values(situation))


def _column_of_deal(name: str, situation: Situation) -> Any:
    return getattr(situation.deal, name, None)


def _customer_values(situation: Situation) -> Any:
    return customer_data(situation.contact)


def _deal_values(situation: Situation) -> Any:
    facts, deal = situation.facts, situation.deal
    return deal and deal_data(deal, facts.get(Stage, deal.stage_id), None)


def _owner_values(situation: Situation) -> Any:
    deal = situation.deal
    return deal and owner_data(situation.facts.team.user(deal.owner_id))


def _other_values(situation: Situation) -> Any:
    values, subject = situation.text_values(), situation.subject
    if isinstance(subject, Task):
        values |= task_data(subject)
    if isinstance(subject, Document):
        values |= document_data(subject)
    return values


def _has_not_replied(situation: Situation) -> bool:
    replied_at = contact.last_replied_at if (contact := situation.contact) else None
    return replied_at is None or replied_at <= began_at(situation.event)


def _is_unpaid(situation: Situation) -> bool:
    document = situation.subject
    return isinstance(document, Document) and document.is_invoice and document.balance > 0


def _has_opted_out(situation: Situation) -> bool | None:
    """Also if that was noted on another record with the address, or on none."""
    if (contact := situation.contact) is None:
        return None
    return contact.email_opt_out or situation.facts.suppressions.has_opted_out(contact.email)


_ANSWERS = {NOT_REPLIED: _has_not_replied, UNPAID: _is_unpaid, OPT_OUT: _has_opted_out}
_VALUES = {
    "customer": _customer_values,
    "deal": _deal_values,
    "stage": _deal_values,
    "owner": _owner_values,
}
