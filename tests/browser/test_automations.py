"""The list of automations, and the admin in the frame of the pages."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from firmspace.crm.models import Deal
from firmspace.web.admin import site
from rules.models import Rule
from tests.rules.workflows.building import task, workflow

LIST = "/admin/rules/rule/"


def test_modes_are_switched_by_keyboard_without_scripts(browser, site_url, page, log_in, firm):
    firm.rule(name="Call")
    firm.deal("Roof", firm.offer)
    log_in(firm.owner)
    session = {"storage_state": page.context.storage_state(), "locale": "en-GB"}
    with browser.new_context(base_url=site_url, java_script_enabled=False, **session) as context:
        plain = context.new_page()
        plain.goto(f"{LIST}?q=call")
        switch = plain.get_by_role("switch", name="Call")
        plain.locator(".mode summary").press("Enter")
        plain.get_by_role("button", name="Shadow").press("Enter")
        expect(plain.get_by_role("status")).to_have_text("“Call” is now in the mode “Shadow”.")
        switch.press("Space")
        expect(plain.locator(".consequence")).to_contain_text("1 waiting job will be cancelled")
        plain.get_by_role("button", name="Switch off").press("Enter")
        expect(switch).not_to_be_checked()
        switch.press("Space")
        expect(switch).to_be_checked()
        expect(plain.get_by_role("searchbox")).to_have_value("call")
    assert (firm.all(Rule).get().mode, firm.jobs()) == ("shadow", ["cancelled"])


def test_ticking_rows_brings_up_the_actions(page, log_in, firm):
    firm.rule(), workflow(firm, task("call"))
    log_in(firm.owner)
    page.goto(LIST)
    actions = page.get_by_role("combobox", name="Action")
    expect(actions).to_be_hidden()
    page.locator("#action-toggle").check()
    actions.select_option("pause")
    page.get_by_role("button", name="Go", exact=True).click()
    expect(page.get_by_role("switch", checked=False)).to_have_count(2)


def test_a_record_is_added_in_a_popup_without_the_navigation(page, log_in, firm):
    log_in(firm.owner)
    page.goto("/admin/crm/deal/add/")
    with page.expect_popup() as opened:
        page.locator("#add_id_contact").click()
    opened.value.locator("#id_name").fill("Ada")
    expect(opened.value.locator("#sidebar")).to_be_hidden()
    opened.value.get_by_role("button", name="Save").click()
    expect(page.locator(".field-contact .select2-selection")).to_contain_text("Ada")
    page.locator("#id_title").fill("Roof")
    page.locator("#id_stage").select_option(str(firm.lead.pk))
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#result_list")).to_contain_text("Roof")
    assert firm.all(Deal).get().contact.name == "Ada"


@pytest.mark.long
def test_every_list_has_the_navigation_and_fits_a_phone(page, log_in, firm):
    firm.rule(name="Donaudampfschifffahrtsgesellschaftskapitänswitwenrente", delay="now")
    firm.deal("Roof", firm.offer)
    log_in(firm.owner)
    page.set_viewport_size({"width": 360, "height": 740})
    for model in site._registry:
        page.goto(reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"))
        assert page.locator("#sidebar [aria-current]").count() == 1, model
        assert page.evaluate("document.documentElement.scrollWidth") == 360, model
