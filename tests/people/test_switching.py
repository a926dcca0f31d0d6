"""Someone who is in two companies, and has a tab open from the one they were in before."""

import html
import json
import re

import pytest
from django.test import Client

from firmspace.companies.models import Member, Role
from firmspace.crm.models import Contact
from tests.admin.pages import Form

FORMS = ["/admin/crm/contact/add/", "/contacts/new/"]


@pytest.fixture
def browser(firm, outsider):
    Member.objects.create(company=outsider.company, user=firm.owner, role=Role.ADMIN)
    client = Client(enforce_csrf_checks=True)
    client.force_login(firm.owner)
    return client


def switch(browser, firm):
    token = browser.cookies["csrftoken"].value
    browser.post("/switch-company/", {"company": firm.company.pk, "csrfmiddlewaretoken": token})


@pytest.mark.parametrize("path", FORMS)
def test_an_open_form_expires_with_a_switch(browser, outsider, path):
    old_tab = Form(browser, path)
    switch(browser, outsider)

    assert "The form has expired" in old_tab.submit(name="Meant for Acme").text
    Form(browser, path).submit(name="Meant for Other")
    saved = Contact.across_companies.get()
    assert (saved.name, saved.company) == ("Meant for Other", outsider.company)


def test_an_open_form_expires_with_the_membership(browser, firm):
    old_tab = Form(browser, FORMS[0])
    firm.all(Member).update(active=False)

    for _ in range(2):
        assert "The form has expired" in old_tab.submit(name="Meant for Acme").text
    assert not Contact.across_companies.exists()


def test_an_open_journal_reloads_rather_than_mix_two_companies(browser, outsider):
    declared = re.search(r"hx-headers='(.*?)'", browser.get("/journal/").text)[1]
    headers = json.loads(html.unescape(declared)) | {"HX-Request": "true"}
    assert "HX-Refresh" not in browser.get("/journal/", headers=headers)

    switch(browser, outsider)

    assert browser.get("/journal/", headers=headers)["HX-Refresh"] == "true"
