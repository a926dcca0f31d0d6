import re

import pytest

from firmspace.crm.models import Deal
from firmspace.events.models import Event
from rules.authoring.cautions import cautions
from rules.engine.sweep import drain
from rules.models import Review, Rule
from tests.admin.pages import Form, url
from tests.api.client import refusal
from tests.rules.engine.test_scale import count_statements
from tests.rules.hearing.samples import edit, mover, watcher


def codes(rule):
    rule.refresh_from_db()
    return [caution.code for caution in cautions(rule)]


def assigner(firm, user, **values):
    values = {"delay": "now", "message": "", "params": {"user_ids": [user.pk]}} | values
    return firm.rule(action="assign_owner", **values)


@pytest.mark.parametrize(("announce", "tasks"), [(True, ["Follow up on Roof"]), (False, [])])
def test_only_an_announced_write_is_heard(firm, announce, tasks):
    mover(firm, firm.lead, firm.offer, announce=announce)
    firm.rule(delay="now")
    firm.deal()

    assert firm.tasks() == tasks
    assert firm.all(Event).last().depth == announce


def test_a_write_that_changes_nothing_announces_nothing(firm):
    mover(firm, firm.lead, firm.lead), assigner(firm, firm.owner, stage=firm.lead, announce=True)
    watcher(firm, "owner.name")
    firm.deal(owner=firm.owner)

    assert firm.jobs() == ["succeeded"] * 2 and not firm.all(Event).filter(depth=1)


def test_a_circle_is_warned_of_and_stops_with_a_journal_line(firm):
    there, back = mover(firm, firm.lead, firm.offer), mover(firm, firm.offer, firm.lead)
    firm.deal()

    assert firm.journal() == [("ok", "")] * 4 + [("error", "chain_too_deep")]
    assert "To Offer → To Lead → To Offer" in cautions(there)[0].message
    firm.edit(back, mode="off")
    assert codes(there) == []


def test_a_circle_may_be_one_rule_or_lead_through_a_sequence(firm):
    echo = firm.rule(trigger="task.created", announce=True, mode="off")
    anywhere = mover(firm, None, firm.won, mode="off")  # its second move changes nothing
    first = firm.rule(action="notify")
    after = {"trigger": "rule.succeeded", "trigger_params": {"rule_id": first.pk}}
    mover(firm, None, firm.offer, **after)

    assert "circle" in codes(echo) and "circle" in codes(first)
    assert "circle" not in codes(anywhere)


def test_a_batch_announces_in_a_fixed_number_of_statements(firm, clock):
    mover(firm, firm.lead, firm.won, delay="1h")
    firm.rule(trigger="deal.won", stage=None, announce=True)
    firm.rule(trigger="task.created", action="notify", delay="999d")

    def work_off(count):
        for _ in range(count):
            firm.deal(contact=firm.contact(), owner=firm.owner)
        return [clock.advance(hours=1) or count_statements(drain) for _ in range(2)]

    assert work_off(2) == work_off(6)
    assert len(firm.tasks()) == 8


def test_the_warnings_button_switches_it_on(boss, firm):
    listener, quiet = firm.rule(delay="now"), mover(firm, firm.lead, firm.offer, announce=False)
    for page in (boss.get(url(listener)), Form(boss, url(listener)).submit()):
        [path] = re.findall(r'action="([^"]+)"><input[^>]+csrf[^>]+><button[^>]*>Let', page.text)

    assert "Other rules now hear" in boss.post(path, follow=True).text
    assert codes(listener) == codes(quiet) == [] and quiet.version == 2
    firm.deal()
    assert firm.tasks() == ["Follow up on Roof"]


def test_an_unheard_change_is_warned_of_too(firm):
    quiet, _other = assigner(firm, firm.owner), watcher(firm, "deal.amount")
    assert codes(quiet) == []
    watcher(firm, "owner.email")

    assert [(c.code, c.quiet_rule_id) for c in cautions(quiet)] == [("unheard_change", quiet.pk)]


def test_an_action_that_nobody_could_hear_cannot_announce(api, boss, firm):
    rule = firm.rule(announce=True)
    assert api.get(f"rules/{rule.pk}").json()["announce"] is True
    refused = api.patch(f"rules/{rule.pk}", {"action": "notify"})
    assert refusal(refused) == (422, {"announce": "nothing_to_announce"})

    Form(boss, url(rule)).submit(action="notify")  # there the box is hidden, and still ticked
    assert firm.all(Rule).values_list("action", "announce").get() == ("notify", False)


def test_shadow_mode_announces_nothing(firm):
    mover(firm, firm.lead, firm.offer, mode="shadow"), firm.rule(delay="now")
    firm.deal()

    assert firm.journal() == [("shadow", "shadow")]


def test_a_yes_to_a_quiet_write_does_not_cover_an_announced_one(api, firm):
    rule = mover(firm, firm.lead, firm.offer, announce=False, mode="review")
    firm.rule(delay="now"), firm.deal()
    firm.edit(rule, announce=True)
    drain()
    first, second = firm.all(Review)
    assert (first.status, second.status) == ("void", "open")

    api.post(f"reviews/{second.pk}/approve", {"fingerprint": second.fingerprint})
    drain()
    assert firm.all(Deal).get().stage == firm.offer and firm.tasks() == ["Follow up on Roof"]


def test_two_rules_that_change_each_others_field_stop_at_depth_three(firm):
    def copier(source, target):
        params = {"values": {target: "{{ change.after }}!"}}
        return watcher(firm, source, action="set_fields", params=params, message="", announce=True)

    first, _second = (
        copier("deal.title", "deal.custom.echo"),
        copier("deal.custom.echo", "deal.title"),
    )
    edit(firm, firm.deal(), title="Go")

    assert firm.all(Deal).get().title == "Go!!!!" and codes(first) == ["circle"]
    assert firm.journal() == [("ok", "")] * 4 + [("error", "chain_too_deep")]
