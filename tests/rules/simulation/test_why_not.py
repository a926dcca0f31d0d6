from dataclasses import replace

from django.utils import translation

from firmspace.crm.services import deals
from rules.engine.sweep import drain
from rules.simulation.why_not.accounts import why_not
from tests.rules.simulation.histories import BIG
from tests.rules.timers.samples import date_rule, follower


def story(deal, rule):
    [account] = why_not(deal, [rule])
    return [(a.rule and a.rule.version, a.reason, *a.values) for a in reversed(account.answers)]


def test_each_event_is_judged_by_the_rule_and_the_values_of_its_moment(firm, clock):
    deal = firm.deal(amount=100)
    clock.advance(minutes=1)
    rule = firm.rule(mode="off", conditions=[BIG])
    for step in (
        lambda: firm.move(deal, firm.offer),
        lambda: firm.edit(rule, mode="live"),
        lambda: firm.move(deal, firm.lead),
        lambda: firm.move(deal, firm.offer),
        lambda: deals.update(firm.actor, deal, amount=9000, stage=firm.lead),
        lambda: firm.move(deal, firm.offer),
        lambda: deals.update(replace(firm.actor, publishes=False), deal, stage=firm.won),
        lambda: (clock.advance(hours=1), drain()),
        lambda: firm.edit(rule, conditions=[], stage=firm.lead),
    ):
        clock.advance(minutes=1)
        step()

    in_lead = (
        2,
        "The deal was not in the rule's stage.",
        "Stage: “Lead”, and the rule asks for “Offer”.",
    )
    assert story(deal, rule) == [
        (None, "The rule did not exist yet."),
        (1, "The rule was switched off."),
        in_lead,
        (
            2,
            "A condition does not hold. It requires: the deal's amount is more than 5,000.",
            "Deal's amount is more than “5000”: not true, with the value “100”.",
        ),
        in_lead,
        (2, "The deal has left this stage.", "Stage: “Won”, and the rule asks for “Offer”."),
        (2, "An import did this, without setting off rules."),
    ]


def test_a_move_by_a_rule_tells_no_other(firm, clock):
    firm.rule(delay="now", action="move_stage", params={"stage_id": firm.won.pk})
    on_won = firm.rule(trigger="deal.won")
    [(_version, reason)] = story(firm.deal(stage=firm.offer), on_won)
    assert reason.startswith("A rule did this")


def test_a_member_reads_what_each_rule_still_waits_for(firm, outsider, clock, client):
    follower(firm, date_rule(firm, name="<b>Closing</b>")), firm.rule(trigger="deal.lost")
    outsider.rule(name="Secret")
    deal = firm.deal(close_date="2027-03-10")
    client.force_login(firm.member("seller"))

    assert f"/deals/{deal.pk}/why-not/" in client.get(deal.get_absolute_url()).text
    page = client.get(f"/deals/{deal.pk}/why-not/").text
    assert "has not come yet: 9 Mar 2027, 09:00" in page
    assert "It follows “&lt;b&gt;Closing" in page and "It starts when a deal is lost" in page
    assert "Secret" not in page
    assert client.get(f"/deals/{outsider.deal().pk}/why-not/").status_code == 404


def test_values_are_written_as_the_condition_writes_its_own(firm):
    big, roof = {"op": "gt", "value": "2500.5"}, {"op": "eq", "value": "Roof"}
    either = [{"field": "deal.amount", **big}, {"field": "deal.title", **roof}]
    rule = firm.rule(conditions=[{"any": either}])
    deal = firm.deal("manual", firm.offer, amount="2300.50")  # also the name of a trigger
    with translation.override("de"):
        [(_version, _reason, amount, title)] = story(deal, rule)
    assert "„2500,5“" in amount and "„2300,5“" in amount and "„manual“" in title
