"""What docs/architecture.md and docs/development.md tell a newcomer is true."""

import ast
import re
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest
from django.db.models import Model
from django.utils import timezone
from pydantic import BaseModel

from firmspace.crm.models import Note
from rules import actions, triggers
from rules.admin.wording import sentence
from rules.engine.sweep import drain
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from rules.triggers.dates.schedule import Reading, Schedule
from rules.triggers.dates.timer import TimerTrigger

ROOT = Path(__file__).parents[1]
PAGES = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("architecture", "development"))
PACKAGES = ("firmspace", "journal", "rules")


def example(heading):
    code = PAGES.partition(f"## {heading}\n")[2].partition("```python\n")[2].partition("```")[0]
    exec(code, names := {})
    return names


def module_at(path):
    in_full = path if path.startswith(PACKAGES) else f"rules/engine/{path}"
    return import_module(str(Path(in_full).with_suffix("")).replace("/", "."))


def test_each_step_of_a_jobs_way_is_where_the_page_says():
    steps = re.findall(r"^\| \d+ \| `(\S+)` \| `(\S+)` \|", PAGES, re.MULTILINE)

    assert len(steps) == 12
    for path, function in steps:
        assert attrgetter(function)(module_at(path)).__module__ == module_at(path).__name__


def test_each_file_that_it_names_exists():
    named = set(re.findall(r"`([\w/]+/\w+\.(?:py|toml|css))`", PAGES))
    examples = {"rules/triggers/deal_aged.py", "rules/actions/local/add_memo.py"}
    folders = [ROOT, ROOT / "rules/engine", ROOT / "rules/actions"]

    assert {path for path in named if not any((f / path).exists() for f in folders)} == examples


def test_only_models_and_api_schemas_share_a_name():
    classes = defaultdict(list)
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        if {"migrations", "commands", "legacy"}.isdisjoint(path.relative_to(ROOT).parts):
            for node in ast.parse(path.read_bytes()).body:
                if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    classes[node.name].append(str(path.relative_to(ROOT)))

    def is_public(name, path):
        return issubclass(getattr(module_at(path), name), Model | BaseModel)

    shared = [(name, path) for name, paths in classes.items() if paths[1:] for path in paths]
    assert [each for each in shared if not is_public(*each)] == []


@pytest.fixture
def deal_aged(monkeypatch):
    """The tables that the one line in `TRIGGERS` would fill."""
    trigger = example("Adding a trigger")["DEAL_AGED"]
    monkeypatch.setitem(triggers.TRIGGERS, trigger.name, trigger)
    monkeypatch.setitem(triggers.TIMED, trigger.name, trigger)
    monkeypatch.setitem(triggers.TRIGGER_PARAMS, trigger.name, trigger.params)
    return {"trigger": trigger.name, "trigger_params": {"days": 10}, "delay": "now"}


def test_the_example_trigger_fires_once_and_is_simulated(clock, firm, deal_aged):
    start, before = timezone.now(), firm.deal("Before")
    clock.advance(days=1)
    rule = firm.rule(**deal_aged)
    firm.deal("After")
    firm.move(firm.deal("Closed"), firm.won)
    due = [start + timedelta(days=10), start + timedelta(days=11)]

    assert sentence(rule, None) == "When a deal is 10 days old, immediately, create a task."
    assert [entry.at for entry in Forecast(firm.company, 30)[:10]] == due
    assert dry_run(rule, before).due_at == due[0]
    clock.advance(days=9)
    drain()
    assert firm.tasks() == ["Follow up on Before"]
    clock.advance(days=5)
    drain()
    assert firm.tasks() == ["Follow up on Before", "Follow up on After"]
    assert [(item.about, item.due_at) for item in backtest(rule).items] == [
        ("Before", due[0]),
        ("After", due[1]),
    ]


def test_the_example_action_acts(firm, monkeypatch):
    action = example("Adding an action")["AddMemo"]()
    for table in (actions.ACTIONS, actions.ALL_ACTIONS, actions.LOCAL):
        monkeypatch.setitem(table, action.name, action)
    firm.rule(action="add_memo", params={"heading": "Memo"}, delay="now", message="Call")

    firm.deal("Roof", firm.offer)

    assert [note.body for note in firm.all(Note)] == ["Memo: Call"]


def test_a_date_of_no_known_record_is_refused_where_it_is_written():
    with pytest.raises(TypeError, match=r"contact\.created_at.*customer"):
        type("Wrong", (TimerTrigger,), {"dates": ("contact.created_at",)})


def test_any_schedule_works_with_a_date_and_with_a_time():
    schedule, noon = Schedule("deal.close_date", -1), datetime(2027, 3, 2, 12, tzinfo=UTC)

    assert schedule.moment(date(2027, 3, 2), UTC) == datetime(2027, 3, 1, tzinfo=UTC)
    assert schedule.due_if_entered(Reading(noon, noon), UTC) == noon
