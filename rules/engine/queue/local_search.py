"""Finds the local jobs that can start, without reading past the due jobs that cannot.

A paused rule, an endpoint that is down or a silent CRM can leave any number of those, so the search
begins at the rules. It is `due_jobs(now).filter(IN_HOUSE)` in SQL: the ORM would take longer to
build these statements than the database takes to run them.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any

from django.db import connection

from firmspace.core.planning import fetch_in_index_order
from rules.actions import LOCAL
from rules.engine.queue.due import BATCH, WITHOUT_EFFECT

_IS_DUE = "status = 'queued' AND NOT awaits_look AND run_at <= %(now)s"
_LOCAL_RULES = """rules_rule AS rule WHERE company_id = company.id AND mode <> 'paused'
    AND (action IN ({local}) OR mode IN ({without_effect}))"""
_HAS_DUE_JOBS = """(
    SELECT id FROM rules_job WHERE company_id = company.id AND status = 'queued'
    AND run_at <= %(now)s ORDER BY run_at, id LIMIT 1) IS NOT NULL"""
_OF_LOCAL_RULES = {
    "sqlite": f"IN (SELECT id FROM {_LOCAL_RULES})",
    "postgresql": f"= ANY(ARRAY(SELECT id FROM {_LOCAL_RULES}))",  # which cannot become a join
}
_RULES_OLDEST = f"FROM rules_job WHERE rule_id = rule.id AND {_IS_DUE} ORDER BY run_at, id LIMIT 1"

_COUNT = {
    vendor: f"""
        SELECT count(*) FROM (
            SELECT 1 FROM rules_job WHERE rule_id {of_local_rules} AND {_IS_DUE}
            ORDER BY rule_id, run_at, id LIMIT %(most)s) AS found"""
    for vendor, of_local_rules in _OF_LOCAL_RULES.items()
}
_OLDEST = {
    # SQLite leaves each rule's jobs at the first that is too new to be among them.
    "sqlite": f"""
        SELECT json_group_array(id) FROM (
            SELECT id FROM rules_job WHERE rule_id {_OF_LOCAL_RULES["sqlite"]} AND {_IS_DUE}
            ORDER BY run_at, id LIMIT %(most)s)""",
    # PostgreSQL would sort them all. It reads the company's queue instead, from the first job that
    # can start.
    "postgresql": f"""
        SELECT to_jsonb(ARRAY(
            SELECT id FROM rules_job WHERE company_id = company.id AND {_IS_DUE}
                AND rule_id {_OF_LOCAL_RULES["postgresql"]}
                AND (run_at, id) >= (
                    SELECT (SELECT run_at {_RULES_OLDEST}), (SELECT id {_RULES_OLDEST})
                    FROM {_LOCAL_RULES} ORDER BY 1, 2 LIMIT 1)
            ORDER BY run_at, id LIMIT %(most)s FOR NO KEY UPDATE SKIP LOCKED))""",
}


def local_work(
    now: datetime, among: Collection[int] | None = None, most: int = BATCH
) -> dict[int, int]:
    """By company id, how many local jobs can start. Counting stops at `most`."""
    return {pk: count for pk, count in _by_company(_COUNT, now, among, most) if count}


def lock_oldest(shares: Mapping[int, int], now: datetime) -> list[int]:
    """The ids of so many of each company's oldest local jobs that no other worker holds."""
    found = _by_company(_OLDEST, now, shares, max(shares.values()))
    return [pk for company_id, ids in found for pk in json.loads(ids)[: shares[company_id]]]


def _by_company(
    query: Mapping[str, str], now: datetime, among: Collection[int] | None, most: int
) -> list[tuple[int, Any]]:
    wanted = "TRUE" if among is None else f"id IN ({_literals(among) or 'NULL'})"
    sql = f"""
        SELECT id, ({query[connection.vendor]}) FROM companies_company AS company
        WHERE {wanted} AND operation <> 'stopped' AND {_HAS_DUE_JOBS} ORDER BY id"""
    return fetch_in_index_order(
        sql.format(local=_literals(LOCAL), without_effect=_literals(map(str, WITHOUT_EFFECT))),
        {"now": connection.ops.adapt_datetimefield_value(now), "most": most},
    )


def _literals(values: Iterable[int | str]) -> str:
    """Of ids, and of names from our own code."""
    return ", ".join(map(repr, values))
