"""What becomes of a job when the world has changed by the time it is due."""

import pytest
from django.utils import timezone

from firmspace.companies.models import Company, Operation
from firmspace.crm.models import Deal, Notification, Stage
from firmspace.crm.services import constants, contacts, deals, stages, tasks
from journal.models import Line
from rules.actions.situation import Situation
from rules.actions.verdicts import Cancel, Proposal, Wait
from rules.authoring.service import rules
from rules.engine.decision.facts.loading import load_facts
from rules.engine.decision.verdict import decide
from rules.engine.sweep import sweep
from rules.models import Attempt, Incident, Job, Rule


@pytest.fixture
def sweep_later(clock):
    def after(**span):
        clock.advance(**span or {"hours": 1})
        return sweep()

    return after


def operate(firm, operation):
    Company.objects.filter(pk=firm.company.pk).update(operation=operation)


def test_switching_off_and_on_revives_nothing(firm, outsider, sweep_later):
    rule = firm.rule()
    firm.deals(40, firm.offer)
    outsider.rule()
    outsider.deal(stage=outsider.offer)

    firm.edit(rule, mode="off")
    firm.deal("While off", firm.offer)
    firm.edit(rule, mode="live")
    firm.deal("Afterwards", firm.offer)
    sweep_later()

    assert firm.jobs() == ["cancelled"] * 40 + ["succeeded"]
    assert firm.tasks() == ["Follow up on Afterwards"]
    assert firm.journal() == outsider.journal() == [("ok", "")]


def test_deleting_a_rule_cancels_its_jobs_silently(firm, sweep_later):
    rule = firm.rule()
    firm.deal(stage=firm.offer)
    rules.delete(firm.actor, rule)

    assert sweep_later() == {}
    assert (firm.jobs(), firm.journal()) == (["cancelled"], [])


def test_a_job_that_slipped_past_the_switch_is_cancelled_when_due(firm, sweep_later):
    firm.rule()
    firm.deal(stage=firm.offer)
    firm.all(Rule).update(mode="off")

    assert sweep_later() == {"claimed": 1, "cancelled": 1}
    assert firm.tasks() == firm.journal() == []


@pytest.mark.parametrize("delay", ["now", "1h"])
@pytest.mark.parametrize("held_by", ["rule", "company"])
def test_jobs_wait_untouched_while_paused_or_stopped(firm, sweep_later, held_by, delay):
    rule = firm.rule(delay=delay, mode="paused" if held_by == "rule" else "live")
    operate(firm, Operation.STOPPED if held_by == "company" else Operation.NORMAL)
    firm.deal(stage=firm.offer)

    assert sweep_later() == {}
    assert list(firm.all(Job).values_list("status", "attempts")) == [("queued", 0)]
    assert firm.journal() == []

    firm.edit(rule, mode="live")
    operate(firm, Operation.REDUCED)
    assert sweep() == {"claimed": 1, "succeeded": 1}


def test_a_rule_with_another_trigger_skips_its_old_jobs(firm, sweep_later):
    rule = firm.rule()
    deal = firm.deal(stage=firm.offer)
    firm.edit(rule, trigger="deal.created")
    deals.delete(firm.actor, deal)  # a later row of the table, which must not be reached
    sweep_later()
    assert (firm.jobs(), firm.journal()) == (["skipped"], [("skipped", "rule_changed")])


def test_a_deleted_deal_skips_a_stage_rule_and_fails_any_other_without_incident(firm, sweep_later):
    firm.rule()
    firm.rule(trigger="deal.created")
    deals.delete(firm.actor, firm.deal(stage=firm.offer))
    sweep_later()
    assert firm.jobs() == ["failed", "skipped"]
    assert firm.journal() == [("error", "record_deleted"), ("skipped", "record_deleted")]
    assert not firm.all(Incident).exists()


def test_a_deleted_contact_or_task_fails_its_job(firm, sweep_later):
    firm.rule(trigger="contact.created")
    firm.rule(trigger="task.created")
    contacts.delete(firm.actor, firm.contact())
    tasks.delete(firm.actor, tasks.create(firm.actor, title="Call"))
    sweep_later()
    assert firm.journal() == [("error", "record_deleted")] * 2


def test_the_stage_that_counts_is_the_one_the_rule_has_now(firm, sweep_later):
    rule = firm.rule()
    firm.deal(stage=firm.offer)
    firm.edit(rule, stage=firm.negotiation)
    sweep_later()
    assert firm.journal() == [("skipped", "left_stage")]
    assert firm.all(Line).get().message == "The rule has been changed to another stage."


def test_a_rule_without_a_stage_acts_wherever_the_deal_has_gone(firm, sweep_later):
    firm.rule(trigger="deal.created")
    firm.move(firm.deal(), firm.lost)
    assert sweep_later() == {"claimed": 1, "succeeded": 1}


def test_a_deal_that_comes_back_waits_anew(firm, clock, sweep_later):
    firm.rule(delay="1d")
    deal = firm.deal(stage=firm.offer)
    clock.set("2027-03-01 11:00")
    firm.move(deal, firm.lead)
    clock.set("2027-03-01 15:00")
    firm.move(deal, firm.offer)

    assert sweep_later(hours=18) == {"claimed": 1, "skipped": 1}
    assert sweep_later(hours=6) == {"claimed": 1, "succeeded": 1}
    assert firm.journal() == [("skipped", "left_stage"), ("ok", "")]


def test_a_return_that_made_no_job_leaves_the_first_one_standing(firm, sweep_later):
    firm.rule()
    deal = firm.deal(stage=firm.offer)
    back = {"stage_id": firm.offer.pk}
    firm.rule(stage=firm.lead, delay="now", action="move_stage", params=back)
    firm.move(deal, firm.lead)
    sweep_later()
    assert firm.tasks() == ["Follow up on Roof"]


@pytest.mark.parametrize("outcome", ["won", "lost"])
def test_a_closing_counts_only_while_it_holds(firm, sweep_later, outcome):
    firm.rule(trigger=f"deal.{outcome}")
    closed = getattr(firm, outcome)
    _, reopened, closed_again = firm.deals(3, closed)
    firm.move(reopened, firm.offer)
    firm.move(firm.move(closed_again, firm.offer), closed)
    sweep_later()
    assert firm.journal() == [("ok", ""), *[("skipped", "no_longer_true")] * 2, ("ok", "")]
    assert firm.tasks() == ["Follow up on Deal 0", "Follow up on Deal 2"]


def test_a_reopened_task_is_no_longer_completed(firm, sweep_later):
    firm.rule(trigger="task.completed")
    task = tasks.create(firm.actor, title="Call")
    tasks.update(firm.actor, task, done=True)
    tasks.update(firm.actor, task, done=False)
    sweep_later()
    assert firm.journal() == [("skipped", "no_longer_true")]


def test_the_event_and_the_time_are_frozen_and_the_rule_is_live(firm, sweep_later):
    rule, customer = firm.rule(message="A"), firm.contact("Old Name")
    phone = constants.create(firm.actor, name="phone", value="111")
    deal = firm.deal(stage=firm.offer, contact=customer, amount=10)

    message = "B {{ customer.name }} {{ deal.amount }} {{ constants.phone }}"
    firm.edit(rule, message=message, delay="3d", action="notify")
    contacts.update(firm.actor, customer, name="New Name")
    constants.update(firm.actor, phone, value="222")
    successor = firm.member("successor")
    deals.update(firm.actor, deal, amount=20, owner=successor)
    sweep_later()

    notification = firm.all(Notification).get()
    assert (notification.body, notification.user) == ("B Old Name 10.00 222", successor)
    assert firm.all(Attempt).get().rule_version == 2


def test_a_deleted_stage_is_reported_as_a_target_and_never_becomes_any_stage(firm, sweep_later):
    firm.rule(action="move_stage", params={"stage_id": firm.negotiation.pk})
    bound = firm.rule(stage=firm.negotiation)
    stages.delete(firm.actor, firm.negotiation)
    firm.deals(2, firm.offer)
    firm.deal(stage=stages.create(firm.actor, name="Negotiation"))
    sweep_later()

    assert firm.journal() == [("error", "target_stage_missing")] * 2
    assert not bound.jobs.exists()
    assert firm.all(Incident).get().error_class == "business_rule_error"
    assert firm.all(Notification).count() == 1


def test_a_text_that_cannot_be_filled_in_fails_with_a_plain_reason(firm):
    firm.rule(delay="now", message="{% if deal.title > 5 %}big{% endif %}")
    firm.deal(stage=firm.offer)
    assert firm.journal() == [("error", "text_failed")]


def test_rules_do_not_set_each_other_off(firm, sweep_later):
    for source, target in ((firm.offer, firm.lead), (firm.lead, firm.offer)):
        firm.rule(stage=source, delay="now", action="move_stage", params={"stage_id": target.pk})
    firm.deal(stage=firm.offer)

    assert sweep_later() == {}
    assert firm.jobs() == ["succeeded"]
    assert firm.all(Stage).get(deals__in=firm.all(Deal)) == firm.lead


@pytest.mark.parametrize(("mode", "kind"), [("live", Proposal), ("paused", Wait), ("off", Cancel)])
def test_deciding_asks_the_database_nothing(firm, django_assert_num_queries, mode, kind):
    rule = firm.rule()
    firm.deal(stage=firm.offer)
    event, rule.mode = firm.all(Job).get().event, mode
    facts = load_facts([(rule, event)])[firm.company.pk]
    with django_assert_num_queries(0):
        assert isinstance(decide(Situation(rule, event, facts, timezone.now())), kind)


@pytest.mark.parametrize("in_a_stage", [False, True])
def test_a_task_completed_anew_acts_once(firm, sweep_later, in_a_stage):
    deal = firm.deal() if in_a_stage else None
    firm.rule(trigger="task.completed", stage=deal and deal.stage, message="After {{ task.title }}")
    call, visit = (tasks.create(firm.actor, title=title, deal=deal) for title in ("call", "visit"))
    for task, done in ((call, True), (call, False), (call, True), (visit, True)):
        tasks.update(firm.actor, task, done=done)
    sweep_later()
    assert firm.journal() == [("skipped", "no_longer_true"), ("ok", ""), ("ok", "")]
    assert firm.tasks()[2:] == ["After call", "After visit"]
