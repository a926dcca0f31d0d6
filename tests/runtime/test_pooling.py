import tracemalloc
from contextlib import closing

import pytest
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.models import Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Repeat
from django.test import Client

from firmspace.crm.models import Deal
from rules.engine.sweep import drain
from rules.simulation.backtest import backtest
from tests.servers.pgbouncer import PgBouncer

pytestmark = pytest.mark.postgres


def a_days_work(firm, backup):
    rule = firm.rule(delay="now")
    firm.rule(trigger="deal.idle", trigger_params={"days": 7})
    firm.deals(30, firm.offer)
    drain()
    # With a query between two fetches, as the exports and simulations make them.
    titles = [(deal.title, deal.stage.name) for deal in firm.all(Deal).iterator(7)]
    call_command("daily")
    call_command("backup", backup)
    health = Client(HTTP_HOST="localhost").get("/healthz").json()
    return len(firm.tasks()), len(set(titles)), len(backtest(rule).items), health


def test_all_works_behind_pgbouncer_in_transaction_mode(firm, children, tmp_path):
    backup = tmp_path / "backup.zip"
    with PgBouncer(connection.settings_dict) as pooler:
        child = children.start(a_days_work, firm, str(backup), env={"DATABASE_URL": pooler.url})
        assert child.result() == (30, 30, 30, {"status": "ok"})
    assert backup.exists()


def test_an_iterator_holds_a_chunk_in_memory_and_nothing_in_the_session(firm):
    firm.deals(100)
    rows = firm.all(Deal).values_list("title", Repeat(Value("x"), 500_000)).iterator(2)

    with closing(rows), connection.cursor() as cursor:
        tracemalloc.start()
        titles = [next(rows)[0]]
        cursor.execute("SELECT count(*) FROM pg_cursors")
        titles += [title for title, _filling in rows]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

        assert cursor.fetchone() == (0,)
    assert titles == [f"Deal {n}" for n in range(100)]
    assert peak < 10_000_000, "of 50 MB"


@pytest.mark.parametrize("failing", ["no_such_column", "1 / (id - id)"])
def test_an_iterator_that_fails_leaves_no_transaction_open(firm, failing):
    firm.deal()
    with pytest.raises(DatabaseError):
        list(firm.all(Deal).values_list(RawSQL(failing, [])).iterator())

    assert connection.connection.info.transaction_status.name == "IDLE"
