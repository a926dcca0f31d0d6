from datetime import timedelta
from threading import Event

from django.core.management import call_command

from firmspace.runtime import periodic, ticker


def test_a_failing_task_stops_no_other_and_each_keeps_its_interval(monkeypatch, caplog):
    done = []

    def broken(only):
        done.append("broken")
        raise RuntimeError

    listed = {broken: timedelta(hours=1), lambda only: done.append("sound"): timedelta()}
    monkeypatch.setattr(periodic, "SHORT_TASKS", listed)
    rota = periodic.PeriodicTasks()
    rota.run_due()
    rota.run_due()
    assert done == ["broken", "sound", "sound"]
    assert "The periodic task broken failed" in caplog.text


def test_the_sweep_command_runs_them_for_its_company(firm, monkeypatch):
    asked = []
    monkeypatch.setattr(periodic, "SHORT_TASKS", {asked.append: timedelta(hours=1)})
    call_command("sweep", company="acme")
    assert asked == [firm.company]


def test_a_task_that_hangs_holds_up_no_sweep(firm, monkeypatch):
    hanging, swept, released = Event(), Event(), Event()

    def hang(only):
        hanging.set()
        released.wait(60)

    monkeypatch.setattr(periodic, "SHORT_TASKS", {hang: timedelta(hours=1)})
    monkeypatch.setattr(ticker, "tick", lambda start: hanging.is_set() and swept.set())
    with ticker.ticking():
        was_swept = swept.wait(30)
        released.set()
    assert was_swept
