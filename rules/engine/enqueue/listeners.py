"""Reads the rules that a save concerns. There may be hundreds, and a person is waiting.

They are read anew for each save, so an edit counts at once in every process.
"""

from collections.abc import Mapping

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Q
from pydantic_core import from_json

from firmspace.companies.models import Company
from firmspace.core.scoping import build_without_init
from rules.models import Mode, Rule

# What decides whether a rule gets a job, and when. Any other column would be read on demand.
_COLUMNS = (
    *("id", "company_id", "mode", "action", "replaced_by_id", "began_as"),
    *("trigger", "trigger_params", "follows_id", "stage_id", "rollout", "conditions"),
    *("delay", "working_hours"),
)


def rules_that(are_concerned: Q, companies: Mapping[int, Company]) -> list[Rule]:
    """Those that are neither off nor retired, oldest first.

    The rows are taken as the database gives them: Django's way to a model takes longer than
    judging the rule.
    """
    rows = Rule.across_companies.filter(are_concerned).exclude(mode=Mode.OFF).order_by("pk")
    chunks = rows.values_list(*_COLUMNS).query.get_compiler(DEFAULT_DB_ALIAS).execute_sql()
    rules = (_rule(row, companies) for chunk in chunks for row in chunk)
    return [rule for rule in rules if not rule.is_retired]


def _rule(row: tuple, companies: Mapping[int, Company]) -> Rule:
    rule = build_without_init(Rule, zip(_COLUMNS, row, strict=True), DEFAULT_DB_ALIAS)
    rule.trigger_params = from_json(rule.trigger_params)
    rule.conditions = from_json(rule.conditions)
    rule._state.fields_cache = {"company": companies[rule.company_id]}
    return rule
