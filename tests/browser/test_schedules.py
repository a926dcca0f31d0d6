from datetime import timedelta

import time_machine
from playwright.sync_api import expect

from firmspace.crm.services import tasks
from rules.engine.sweep import sweep
from rules.models import Rule, Timer


def sweep_at_the_next_timer(firm):
    with time_machine.travel(firm.all(Timer).get().due_at + timedelta(seconds=1)):
        return sweep()["succeeded"]


def test_a_digest_from_the_form_to_its_links(page, log_in, firm):
    tasks.create(firm.actor, title="Call", deal=firm.deal("Cellar"))
    roof = firm.deal("<b>Roof</b>", amount=900)
    log_in(firm.owner)
    page.goto("/admin/rules/rule/add/")
    page.get_by_label("Name", exact=True).fill("Monday list")
    page.get_by_label("Trigger", exact=True).select_option(label="a schedule is due")
    as_a_digest = page.get_by_label("As a digest")
    expect(as_a_digest).to_be_hidden()
    page.get_by_label("Repeats").select_option(label="every month")
    page.get_by_label("last day").check()
    page.get_by_label("Repeats").select_option(label="every week")
    page.get_by_label("Friday").check()
    page.get_by_label("For which records").select_option(label="for each open deal")
    expect(page.get_by_role("button", name="Deal's title")).to_be_visible()
    as_a_digest.check()
    expect(page.get_by_role("button", name="Deal's title")).to_be_hidden()
    expect(page.get_by_role("button", name="The list, with links")).to_be_visible()
    page.get_by_label("Action", exact=True).select_option(label="move the deal")
    page.get_by_label("To the stage").select_option(label="Won")
    expect(page.locator("#rule-preview")).to_contain_text("needs a deal")
    page.get_by_label("Action", exact=True).select_option(label="notify a colleague")
    expect(page.locator("#rule-preview")).to_contain_text("Cellar")
    expect(page.locator("#rule-preview")).to_contain_text("Its next time")
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#trial-result")).to_contain_text("The digest lists this record")
    page.get_by_role("button", name="Backtest").click()
    expect(page.locator("#trial-result")).to_contain_text("would have reacted")
    page.get_by_role("button", name="Save", exact=True).click()

    expect(page.locator("#result_list")).to_contain_text("it is 09:00 on a Monday or Friday")
    chosen = {"every": "week", "on": [1, 5], "at": "09:00", "over": "deals", "digest": True}
    assert firm.all(Rule).get().trigger_params == chosen
    assert sweep_at_the_next_timer(firm) == 1
    page.goto("/notifications/")
    expect(page.get_by_role("main")).to_contain_text("• <b>Roof</b> · €900.00")
    page.get_by_role("link", name="Open").last.click()
    expect(page).to_have_url(roof.get_absolute_url())


def test_a_birthday_from_its_recipe(page, log_in, firm):
    firm.contact("Kim", custom={"birthday": "1980-02-29"})
    log_in(firm.owner)
    page.goto("/admin/rules/rule/add/?recipe=birthday")
    expect(page.get_by_label("Every year")).to_be_checked()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#result_list")).to_contain_text("(every year)")
    assert [sweep_at_the_next_timer(firm) for _year in range(2)] == [1, 1]
    assert firm.tasks() == ["Wish Kim a happy birthday"] * 2
