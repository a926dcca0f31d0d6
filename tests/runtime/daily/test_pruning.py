from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.utils import timezone

from firmspace.companies.models import Receipt
from firmspace.crm.services import deals
from firmspace.events.models import Change, Event
from firmspace.events.once import claim_once
from firmspace.mail.models import Message
from firmspace.runtime.daily.pruning import BATCH, prune
from firmspace.runtime.models import DailyRun
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Attempt, Incident, Intervention, Job


def multiply(job, total, with_attempts=False):
    """Copies it and its event inside the database, because the engine would take minutes."""

    def insert(model, source, **replaced):
        names = [field.column for field in model._meta.fields if not field.primary_key]
        values = [replaced.get(name, f'original."{name}"') for name in names]
        table, columns = model._meta.db_table, '", "'.join(names)
        cursor.execute(
            f'INSERT INTO {table} ("{columns}") '
            f"SELECT {', '.join(values)} FROM {table} original, {source}"
        )

    numbers = f"WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {total})"
    newest = Event.across_companies.latest("pk").pk
    with connection.cursor() as cursor:
        insert(Event, f"({numbers} SELECT i FROM n) copies WHERE original.id = {job.event_id}")
        copies = f"{Event._meta.db_table} copies WHERE copies.id > {newest}"
        insert(
            Job, f"{copies} AND original.id = {job.pk}", event_id="copies.id", deal_id="copies.id"
        )
        if with_attempts:
            copies = f"{Job._meta.db_table} copies WHERE copies.event_id > {newest}"
            insert(Attempt, f"{copies} AND original.job_id = {job.pk}", job_id="copies.id")


@pytest.mark.long
@pytest.mark.any_database
def test_of_many_old_jobs_only_the_finished_go_and_nothing_fires_again(clock, firm, outsider):
    for each in (firm, outsider):
        each.rule(delay="now")
    firm.deal(stage=firm.offer)
    multiply(firm.all(Job).get(), 100_000)
    outsider.deal(stage=outsider.offer)
    paused = firm.rule(trigger="contact.created", mode="paused", message="Call")
    firm.contact()
    drain()

    clock.advance(days=89)
    assert not any(prune(firm.company).values())
    clock.advance(days=2)
    assert prune(firm.company)["jobs"] == 100_000

    assert firm.jobs() == ["queued"]
    assert [event.type for event in firm.all(Event)] == ["contact.created"]
    assert not firm.all(Attempt).exists() and not firm.all(Change).exists()
    assert outsider.jobs() == ["succeeded"] and outsider.all(Change).exists()
    firm.edit(paused, mode="live")
    assert drain()["succeeded"] == 1


def effort_of(work):
    """SQLite's steps, or the rows and index entries that PostgreSQL has read."""
    if connection.vendor == "sqlite":
        taken = []
        connection.connection.set_progress_handler(lambda: taken.append(None), 100)
        work()
        connection.connection.set_progress_handler(None, 0)
        return len(taken)
    read = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE oid > 16383"
    with transaction.atomic(), connection.cursor() as cursor:
        [before] = cursor.execute(read).fetchone()
        work()
        connection.check_constraints()
        return cursor.execute(read).fetchone()[0] - before


@pytest.mark.each_database
def test_the_work_grows_no_faster_than_the_history_even_without_statistics(clock, firm):
    firm.rule(delay="now")

    def effort(count):
        firm.deal(stage=firm.offer)
        multiply(firm.all(Job).get(), count, with_attempts=True)
        clock.advance(days=91)
        spent = effort_of(lambda: prune(firm.company))
        assert not firm.all(Job).exists()
        return spent

    few, many = effort(2 * BATCH), effort(8 * BATCH)
    assert 3 < many / few < 5


def test_a_failure_stays_until_a_person_has_dealt_with_it(firm, clock):
    firm.rule(delay="now", action="add_note", params={"on": "contact"})
    firm.deal(stage=firm.offer)
    clock.advance(days=91)
    prune(firm.company)
    assert firm.jobs() == ["failed"] and firm.all(Incident).exists()

    by_hand.cancel(firm.actor, firm.all(Job).get())
    clock.advance(days=91)
    prune(firm.company)
    assert not any(firm.all(model).exists() for model in (Job, Incident, Intervention))


def test_the_job_that_took_a_waiting_ones_place_stays(firm, clock):
    rule = firm.rule(delay="1d")
    deal = firm.deal(stage=firm.offer)
    firm.edit(rule, delay="now")
    firm.move(deal, firm.lead)
    firm.move(deal, firm.offer)
    firm.edit(rule, mode="paused")

    clock.advance(days=91)
    prune(firm.company)
    firm.edit(rule, mode="live")
    drain()

    assert firm.jobs() == ["skipped", "succeeded"]
    assert prune(firm.company)["jobs"] == 1


def test_changes_go_only_up_to_the_settable_cut_off_and_once_keys_never(firm, clock, settings):
    settings.HISTORY_DAYS = 10
    deal = firm.deal()
    with transaction.atomic():
        claim_once(firm.company, ["reminder:1:1"])
    clock.advance(days=1)
    deals.update(firm.actor, deal, title="Garage")
    clock.advance(days=10)

    prune(firm.company)

    assert [change.before for change in firm.all(Change)] == [{"title": "Roof"}]
    with transaction.atomic():
        assert claim_once(firm.company, ["reminder:1:1"]) == set()


def test_small_leftovers_go_too(firm, clock):
    company, contact = firm.company, firm.contact()
    Receipt.objects.create(company=company)
    DailyRun.objects.create(company=company)
    for writer in (None, contact):
        Message.objects.create(company=company, kind="received", contact=writer)
    for key, days in (("ended", 1), ("running", 200)):
        Session.objects.create(session_key=key, expire_date=timezone.now() + timedelta(days=days))
    clock.advance(days=91)

    counts = prune(company)

    assert (counts["receipts"], counts["daily_runs"], counts["unfiled_mails"]) == (1, 1, 1)
    assert firm.all(Message).get().contact == contact
    assert Session.objects.get().pk == "running"
