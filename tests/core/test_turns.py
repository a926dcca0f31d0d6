"""On SQLite, writers line up and people go first. No test here measures a time."""

import errno
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event
from unittest.mock import Mock

import pytest
from django.conf import settings
from django.core.files.locks import LOCK_EX, LOCK_NB, lock
from django.db import connection
from django.test import RequestFactory

from firmspace.core import turns
from firmspace.core.locks import chunk_size, paced_transaction
from firmspace.crm.importing.choices import Choices
from firmspace.crm.importing.run import import_rows, opened
from firmspace.crm.models import Deal
from firmspace.web import waiting
from tests.servers.programs import wait_until

pytestmark = pytest.mark.skipif(settings.ON_POSTGRES, reason="PostgreSQL queues its writers")


@pytest.fixture(autouse=True)
def _nobody_gives_up(transactional_db, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE", 600)
    monkeypatch.setattr(turns, "LATELY", 600)
    monkeypatch.setattr(turns, "LONG_STEP", 600)
    monkeypatch.setattr(turns, "_background", turns._Background())


@pytest.fixture
def elsewhere():
    def run(work):
        with closing(connection):
            return work()

    with ThreadPoolExecutor() as pool:
        yield lambda work: pool.submit(run, work)


def file_of(name):
    return Path(f"{connection.settings_dict['NAME']}-{name}")


def someone_is_in_line():
    with file_of("line").open() as file:
        return not lock(file, LOCK_EX | LOCK_NB)


def request(view, method="post"):
    return turns.PeopleFirstMiddleware(lambda _: view())(getattr(RequestFactory(), method)("/"))


def titles(firm):
    return [deal.title for deal in firm.all(Deal)]


def test_a_save_comes_before_the_next_background_transaction(firm, elsewhere):
    with paced_transaction():
        firm.deal("first chunk")
        saving = elsewhere(lambda: firm.deal("person"))
        wait_until(someone_is_in_line)
    with paced_transaction():
        firm.deal("second chunk")
    saving.result()
    assert titles(firm) == ["first chunk", "person", "second chunk"]


def test_so_does_a_write_outside_a_transaction(firm, elsewhere):
    firm.deal()
    with paced_transaction():
        saving = elsewhere(lambda: firm.all(Deal).update(title="Shed"))
        wait_until(someone_is_in_line)
    with paced_transaction():
        assert titles(firm) == ["Shed"]
    saving.result()


def test_so_does_a_save_in_another_process(firm, children):
    with paced_transaction():
        firm.deal("first chunk")
        child = children.start(firm.deal, "person")
        wait_until(someone_is_in_line)
    with paced_transaction():
        firm.deal("second chunk")
    child.result()
    assert titles(firm) == ["first chunk", "person", "second chunk"]


def test_background_work_does_not_wait_for_a_request_that_waits_itself():
    def is_awaited():
        with file_of("people").open() as file:
            return not lock(file, LOCK_EX | LOCK_NB)

    assert request(lambda: [is_awaited(), waiting.step_aside(), is_awaited()]) == [
        True,
        True,
        False,
    ]


def test_background_work_waits_for_a_request_that_has_not_written_yet(firm, elsewhere, monkeypatch):
    monkeypatch.setattr(turns, "DEFERENCE", 10**9)
    is_waiting, chunks = Event(), []

    def locking(file, flags):
        if not (is_ours := lock(file, flags)):
            is_waiting.set()
        return is_ours

    def chunk():
        with paced_transaction():
            firm.deal("chunk")

    def view():
        chunks.append(elsewhere(chunk))
        assert is_waiting.wait(60)
        with paced_transaction():  # as its immediate rules do, which must not wait for it
            firm.deal("person")

    chunk()
    monkeypatch.setattr(turns, "lock", locking)
    request(view)
    chunks[0].result()
    assert titles(firm) == ["chunk", "person", "chunk"]


def test_a_request_that_never_ends_does_not_stop_background_work(firm, elsewhere):
    def chunks():
        for _ in range(2):
            with paced_transaction():
                firm.deal("chunk")

    request(lambda: elsewhere(chunks).result(60))
    assert titles(firm) == ["chunk", "chunk"]


def test_a_step_that_never_ends_does_not_stop_other_background_work(firm, elsewhere, monkeypatch):
    def chunks():
        for _ in range(2):
            with paced_transaction():
                firm.deal("chunk")
            monkeypatch.setattr(turns, "LONG_STEP", 600)  # only the first has to wait

    monkeypatch.setattr(turns, "LONG_STEP", 0.01)
    with turns.background_turn():  # such as opening a large workbook
        elsewhere(chunks).result(60)
    assert titles(firm) == ["chunk", "chunk"]


def test_chunks_are_small_only_after_a_save(owner_client, monkeypatch):
    with paced_transaction():
        owner_client.get("/")
    assert chunk_size(250) == 250
    owner_client.post("/")
    assert (chunk_size(250), chunk_size(5)) == (25, 1)
    monkeypatch.setattr(turns, "LATELY", 0)
    assert chunk_size(250) == 250


def test_an_import_takes_smaller_steps_once_someone_saves(firm, tmp_path):
    def progress(rows, outcome):
        steps.append(rows)
        request(lambda: None)

    steps, path = [], tmp_path / "deals.csv"
    path.write_text("Title,Stage\n" + "".join(f"Deal {n},Lead\n" for n in range(300)))
    with opened(path, firm.company, Choices()) as survey:
        assert import_rows(survey, progress=progress).created == 300
    assert steps == [250, 275, 300]


def test_a_suspended_process_in_line_stops_nobody(firm, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE", 0.01)
    with file_of("line").open() as file:
        assert lock(file, LOCK_EX)
        firm.deal()
    assert titles(firm) == ["Roof"]


def test_saving_works_without_the_files(firm, monkeypatch, tmp_path):
    monkeypatch.setattr(turns, "_path", lambda name: tmp_path / "missing" / name)
    request(firm.deal)
    with paced_transaction():
        assert (titles(firm), chunk_size(250)) == (["Roof"], 250)


def test_and_on_a_file_system_that_cannot_lock_them(firm, monkeypatch):
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(errno.ENOLCK, "No locks")))
    request(lambda: [firm.deal(), waiting.step_aside()])
    with paced_transaction():
        assert titles(firm) == ["Roof"]
