"""The list of automations."""

import re
from datetime import datetime, timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext

from firmspace.companies.models import Role
from firmspace.crm.services import custom_fields
from rules.authoring.recipes import RECIPES
from rules.models import Incident, Job, Rule
from tests.admin.pages import act
from tests.rules.workflows.building import at_least, branch, runs, task, wait, workflow

LIST = "/admin/rules/rule/"


def rows(client, **query):
    return {row.rule.name: row for row in client.get(LIST, query).context["cl"].rows()}


def totals(row):
    return {series.status: series.total for series in row.activity.series}


def pending(row):
    return {each.text: each.url for each in row.pending}


def flip(client, rule, **more):
    """Presses the rule's switch."""
    switch = rf'role="switch"[^>]*form="switch-{rule.pk}" name="action" value="(\w+)"'
    return act(client, re.search(switch, client.get(LIST).text)[1], [rule], **more).text


def test_an_empty_list_offers_the_recipes_and_a_fruitless_search_does_not(boss, firm):
    page = boss.get(LIST).text
    assert all(recipe.url(key) in page for key, recipe in RECIPES.items())
    firm.rule()
    page = boss.get(LIST, {"q": "nowhere"}).text
    assert "Nothing matches" in page and "?recipe=" not in page


def test_a_workflow_counts_only_its_steps_that_act(boss, firm):
    steps = task("first"), branch("large", at_least(0), [task("second")]), wait("reply")
    flow = workflow(firm, *steps)
    firm.deal("Roof", firm.offer, amount=5)
    (row,) = rows(boss).values()
    assert totals(row) == {"succeeded": 2}
    assert row.activity.last_job_id == firm.all(Job).get(rule__step_key="second").pk
    assert "Roof" in boss.get(pending(row)["1 run under way"]).text
    assert f'href="{flow.get_edit_url()}"' in boss.get(LIST).text


def test_the_chart_has_thirty_of_the_companys_own_days(clock, boss, firm):
    clock.set("2027-04-10T14:00")
    boss.force_login(firm.owner)
    firm.rule(delay="now")
    for title in "ABCD":
        firm.deal(title, firm.offer)
    first_midnight = datetime(2027, 3, 12, tzinfo=firm.company.zone)  # before summer time
    before, first, today, skipped = firm.all(Job)
    firm.all(Job).filter(pk=before.pk).update(ended_at=first_midnight - timedelta(seconds=1))
    firm.all(Job).filter(pk=first.pk).update(ended_at=first_midnight)
    firm.all(Job).filter(pk=skipped.pk).update(status="skipped")
    (row,) = rows(boss).values()
    assert [s.path for s in row.activity.series] == ["M29.5 -0v-1M0.5 -0v-1", "M29.5 -1v-1"]
    assert row.activity.last_job_id == today.pk
    assert "The most, 2, were on 10 Apr 2027." in boss.get(LIST).text

    firm.all(Job).exclude(pk=before.pk).update(status="cancelled")
    page = boss.get(LIST).text
    assert "Nothing in 30 days" in page and "11 Mar 2027, 23:59" in page


def test_what_waits_or_needs_a_person_leads_there(boss, firm, outsider):
    firm.rule(name="Later")
    firm.rule(name="Asks", delay="now", mode="review")
    firm.rule(name="Fails", delay="now", action="add_note", params={"on": "contact"})
    workflow(firm, task("note", action="add_note", params={"on": "contact"}), name="Blocked")
    outsider.rule(name="Theirs")
    outsider.deal("Shed", outsider.offer)
    firm.deal("Roof", firm.offer)
    found = {name: pending(row) for name, row in rows(boss).items()}
    assert {name: list(links) for name, links in found.items()} == {
        "Asks": ["1 to approve"],
        "Blocked": ["1 needs a person"],
        "Fails": ["1 needs a person"],
        "Later": ["1 job waiting"],
    }
    for links in found.values():
        assert all("Roof" in boss.get(url).text for url in links.values())
    incident = firm.all(Incident).get(rule__name="Fails")
    assert found["Fails"]["1 needs a person"] == incident.get_absolute_url()


def test_the_switch_asks_before_it_cancels_and_comes_back_in_the_same_mode(boss, firm):
    rule = firm.rule(name="Careful", mode="review")
    firm.deal("Roof", firm.offer)
    assert "1 waiting job will be cancelled" in flip(boss, rule)
    assert firm.jobs() == ["queued"]
    assert "“Careful” is now in the mode “Off”." in flip(boss, rule, post="yes")
    assert firm.jobs() == ["cancelled"]
    assert "“Careful” is now in the mode “Review”." in flip(boss, rule)


def test_switching_on_what_never_ran_makes_it_live(boss, firm):
    chosen = [firm.rule(mode="off"), workflow(firm, task("call"), mode="paused")]
    assert "2 automations are now in the mode “Live”." in act(boss, "switch_on", chosen).text


def test_a_refused_switch_says_why(client, firm):
    rule = firm.rule(review_role=Role.OWNER)
    firm.edit(rule, mode="paused")
    client.force_login(firm.member("ada", Role.ADMIN))
    assert "Only an owner can change this" in flip(client, rule)
    assert firm.all(Rule).get().mode == "paused"


def test_search_filters_and_sorting_take_in_workflows(boss, firm):
    firm.rule(name="A rule", mode="paused")
    workflow(firm, task("call", "Ring twice", delay="1h"), name="B flow")
    workflow(firm, task("call", "Ring once"), name="C flow", stage=firm.won)
    firm.deal("Roof", firm.offer)
    firm.all(Job).filter(rule__name="A rule").update(status="cancelled")
    assert list(rows(boss, q="ring")) == ["B flow", "C flow"]
    assert list(rows(boss, q="ring", stage__id__exact=firm.won.pk)) == ["C flow"]
    assert list(rows(boss, mode__exact="paused")) == ["A rule"]
    assert list(rows(boss, o="-3")) == ["B flow", "A rule", "C flow"]


def test_a_sequence_stands_in_its_order(boss, firm):
    def after(leader, name):
        params = {"rule_id": leader.pk}
        return firm.rule(name=name, trigger="rule.succeeded", trigger_params=params, stage=None)

    after(after(firm.rule(name="M first"), "Z second"), "A third")
    firm.rule(name="N other")
    assert [(name, row.is_later_step) for name, row in rows(boss).items()] == [
        ("M first", False),
        ("Z second", True),
        ("A third", True),
        ("N other", False),
    ]
    assert list(rows(boss, q="third")) == ["A third"]


def test_more_automations_cost_no_more_queries(boss, firm):
    custom_fields.create(firm.actor, on="deal", name="region")

    def queries_with_more():
        leader = firm.rule(delay="now")
        firm.rule(mode="review", delay="now")
        firm.rule(action="set_fields", message="", params={"values": {"deal.custom.region": "N"}})
        workflow(
            firm, task("call"), wait("it", "rule.succeeded", trigger_params={"rule_id": leader.pk})
        )
        firm.deal("Roof", firm.offer)
        with CaptureQueriesContext(connection) as queries:
            boss.get(LIST)
        return len(queries)

    assert queries_with_more() == queries_with_more() == queries_with_more()


def test_switching_a_workflow_off_warns_of_its_runs(boss, firm):
    flow = workflow(firm, wait("reply"))
    firm.deal("Roof", firm.offer)
    warning = flip(boss, flow)
    assert "1 run" in warning and "No jobs are waiting" not in warning
    flip(boss, flow, post="yes")
    assert runs(firm) == [("stopped", "switched_off")]
