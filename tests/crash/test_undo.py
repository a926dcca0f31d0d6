"""Undoing, beside other people and in a process that dies."""

import pytest
from django.db import connection

from firmspace.crm.services import deals
from rules.models import Intervention, Job
from rules.undo import undoing
from tests.rules.undo import mover, stages, undo
from tests.servers.programs import wait_until


def undo_all(actor):
    return undoing.undo(actor, Job.objects.of(actor.company)).undone


def test_people_who_undo_at_once_undo_each_job_once(firm, children):
    mover(firm)
    firm.deals(150, firm.offer)

    counts = children.race(*[(undo_all, firm.actor)] * 3)

    assert sum(counts) == firm.all(Intervention).count() == 150
    assert stages(firm) == ["Offer"] * 150


def test_a_killed_chunk_leaves_nothing_and_can_be_undone_again(firm, children):
    mover(firm)
    firm.deals(5, firm.offer)

    undoer = children.start(undo_all, firm.actor, pause_after="journal.writer.write")
    undoer.wait_until_paused().kill()

    assert stages(firm) == ["Lost"] * 5
    assert undo(firm) == (5, [])


def move(actor, deal, stage):
    deals.update(actor, deal, stage=stage)


@pytest.mark.postgres
def test_a_save_that_is_under_way_is_awaited_and_kept(firm, children):
    mover(firm)
    deal = firm.deal(stage=firm.offer)
    storing = "firmspace.events.records.publish"
    saver = children.start(move, firm.actor, deal, firm.won, pause_after=storing)
    saver.wait_until_paused()
    undoer = children.start(undo_all, firm.actor)
    wait_until(someone_waits_for_a_lock)

    saver.resume().result()

    assert (undoer.result(), stages(firm)) == (0, ["Won"])


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]
