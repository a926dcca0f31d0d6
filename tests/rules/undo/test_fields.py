"""What a job has changed goes back, unless it has been changed again or cannot."""

from datetime import timedelta

import pytest

from firmspace.companies.models import Member, Variable
from firmspace.crm.models import Deal
from firmspace.crm.services import deals, stages as stage_service, tasks, variables
from firmspace.events.models import Change
from firmspace.runtime.daily.pruning import prune
from rules.engine.sweep import drain
from rules.models import Job, Timer, Touch
from rules.simulation.backtest import backtest
from rules.undo import undoing
from tests.rules.undo import mover, stages, undo

MOVED_AGAIN = "“Roof”: Stage has been changed again since."


def test_other_edits_stay_and_do_not_stand_in_the_way(firm):
    mover(firm)
    deals.update(firm.actor, firm.deal(stage=firm.offer), title="New roof")

    assert undo(firm) == (1, [])
    assert list(firm.all(Deal).values_list("title", "stage")) == [("New roof", firm.offer.pk)]
    assert firm.journal() == [("ok", ""), ("ok", "undone")]


def test_a_value_that_a_person_has_chosen_anew_stays(firm):
    mover(firm)
    deal = firm.deal(stage=firm.offer)
    firm.move(deal, firm.lead)
    firm.move(deal, firm.lost)

    assert undo(firm) == (0, [MOVED_AGAIN])
    assert stages(firm) == ["Lost"]


@pytest.mark.parametrize("chunk", [1, 100])
def test_jobs_on_one_record_go_back_newest_first(firm, clock, monkeypatch, chunk):
    """The rule with the first job acts last, and all of them in one batch."""
    monkeypatch.setattr(undoing, "CHUNK", chunk)
    for stage, delay in ((firm.won, "3m"), (firm.negotiation, "2m"), (firm.offer, "1m")):
        mover(firm, stage, trigger="deal.created", delay=delay)
    firm.deal()
    clock.advance(hours=1)
    drain()
    assert stages(firm) == ["Won"]

    assert undo(firm) == (3, [])
    assert stages(firm) == ["Lead"]


def test_a_job_that_was_kept_can_be_undone_after_the_newer_one(firm):
    first = mover(firm, firm.offer, trigger="deal.created")
    second = mover(firm, firm.won, trigger="deal.created")
    firm.deal()

    assert undo(firm, first.jobs.all()) == (0, [MOVED_AGAIN])
    assert undo(firm, second.jobs.all()) == undo(firm, first.jobs.all()) == (1, [])
    assert stages(firm) == ["Lead"]


def test_nothing_goes_back_to_a_deleted_stage_or_to_someone_who_has_left(firm):
    anna = firm.member("anna")
    mover(firm)
    owners = {"user_ids": [firm.owner.pk]}
    firm.rule(trigger="deal.created", action="assign_owner", params=owners, delay="now")
    firm.deal(stage=firm.offer, owner=anna)
    stage_service.delete(firm.actor, firm.offer)
    firm.all(Member).filter(user=anna).update(active=False)

    count, reasons = undo(firm)

    assert (count, sorted(reasons)) == (
        0,
        [
            "“Roof”: Owner cannot go back to one that is no longer there.",
            "“Roof”: Stage cannot go back to one that is no longer there.",
        ],
    )


def test_a_deleted_deal_is_reported(firm):
    mover(firm)
    deals.delete(firm.actor, firm.deal(stage=firm.offer))

    assert undo(firm) == (0, ["A record that it wrote has been deleted since."])


def test_a_variable_goes_back_through_its_values_and_is_deleted_if_a_job_made_it(firm):
    variables.create(firm.actor, name="old", value="start")
    for name in ("old", "new"):
        params = {"name": name}
        firm.rule(action="set_variable", params=params, message="{{ deal.title }}", delay="now")
    firm.deals(3, firm.offer)

    assert undo(firm) == (6, [])
    assert list(firm.all(Variable).values_list("name", "value")) == [("old", "start")]


def test_a_job_that_changed_nothing_is_passed_over(firm):
    mover(firm, firm.offer)
    firm.deal(stage=firm.offer)

    assert undo(firm) == (0, [])


def test_pruned_changes_are_reported(firm, clock, settings):
    mover(firm)
    firm.deal(stage=firm.offer, contact=firm.contact())  # the journal keeps its job
    clock.advance(days=settings.HISTORY_DAYS + 1)
    prune(firm.company)

    assert undo(firm) == (0, ["What it changed is no longer stored."])


def test_it_is_no_work_on_the_deal_and_leaves_the_idle_timer_alone(firm, clock):
    firm.rule(trigger="deal.idle", trigger_params={"days": 5})
    mover(firm)
    firm.deal(stage=firm.offer)
    due = firm.all(Timer).get().due_at
    clock.advance(days=1)

    undo(firm)

    assert (firm.all(Timer).get().due_at, firm.all(Touch).count()) == (due, 0)
    assert firm.all(Change).last().is_undo


@pytest.mark.parametrize("first_stage", ["lead", "offer"])
def test_the_days_in_the_stage_go_on_as_before_the_move(firm, clock, first_stage):
    wrong = mover(firm, delay="5d")
    firm.move(firm.deal(stage=getattr(firm, first_stage)), firm.offer)
    clock.advance(days=5)
    drain()
    clock.advance(days=1)
    undo(firm, wrong.jobs.all())
    clock.advance(days=1)
    rule = firm.rule(trigger="task.created", message="{{ deal.days_in_stage }} days", delay="now")
    tasks.create(firm.actor, title="Call", deal=firm.all(Deal).get())
    clock.advance(days=1)

    assert firm.tasks() == ["Call", "7 days"]
    assert [item.prediction.text for item in backtest(rule).items] == ["7 days"]


def test_a_job_that_waited_for_the_old_stage_acts_after_all(firm, clock):
    firm.rule()
    wrong = mover(firm)
    firm.deal(stage=firm.offer)
    undo(firm, wrong.jobs.all())
    clock.advance(hours=1)
    drain()

    assert firm.tasks() == ["Follow up on Roof"]


def test_the_waiting_next_step_is_cancelled_only_where_its_job_was_undone(firm, clock):
    wrong = mover(firm)
    firm.rule(trigger="rule.succeeded", trigger_params={"rule_id": wrong.pk})
    _undone, kept = firm.deals(2, firm.offer)
    firm.move(kept, firm.won)

    undo(firm)
    clock.advance(hours=1)
    drain()

    assert firm.tasks() == ["Follow up on Deal 1"]
    cancelled = firm.all(Job).get(status="cancelled")
    assert cancelled.interventions.get().note == "The step before it was undone."


def test_since_takes_in_the_jobs_that_ended_from_then_on(firm, clock):
    mover(firm)
    firm.deal(stage=firm.offer)
    clock.advance(hours=1)
    firm.deal(stage=firm.offer)
    since = firm.all(Job).last().ended_at

    assert undo(firm, undoing.ended_since(firm.all(Job), since + timedelta(seconds=1))) == (0, [])
    assert undo(firm, undoing.ended_since(firm.all(Job), since)) == (1, [])
    assert stages(firm) == ["Lost", "Offer"]


def test_another_companys_jobs_are_out_of_reach(firm, outsider):
    mover(outsider)
    outsider.deal(stage=outsider.offer)

    assert undo(firm, outsider.all(Job)) == (0, [])
