import csv
import io

import pytest

from firmspace.crm.services import deals
from rules.authoring.service import rules
from rules.engine.sweep import sweep
from rules.models import Job
from rules.views import journal as journal_page


@pytest.fixture
def history(firm, outsider, clock):
    """Monday: Roof is followed up, Tür skipped. Tuesday, at 00:30 in Berlin: Wall is won."""
    for company in (outsider, firm):
        company.rule()
    outsider.deal("Secret", outsider.offer)
    firm.deal("Roof", firm.offer)
    firm.move(firm.deal("Tür", firm.offer), firm.lost)
    clock.advance(hours=1)
    sweep()
    clock.set("2027-03-02 00:30")
    cheer = firm.rule(name="Cheer", trigger="deal.won", delay="now")
    firm.deal("Wall", firm.won)
    return cheer


def shown(client, **query):
    return [line.deal_title for line in client.get("/journal/", query).context["lines"]]


def table(response, delimiter=","):
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig")), delimiter=delimiter))


def test_the_start_page_is_the_journal(owner_client):
    assert "No rule has run yet" in owner_client.get("/", follow=True).text


def test_filters(history, owner_client):
    assert sorted(shown(owner_client)) == ["Roof", "Tür", "Wall"]
    assert shown(owner_client, status="skipped") == ["Tür"]
    assert shown(owner_client, rule=history.pk) == ["Wall"]
    assert shown(owner_client, day="2027-03-02") == ["Wall"]
    assert shown(owner_client, q="left TÜR") == ["Tür"]
    assert shown(owner_client, q="%") == shown(owner_client, q="secret") == []
    assert shown(owner_client, status="skipped", day="2027-03-02") == []


@pytest.mark.parametrize(
    "query", [{"q": "a\0"}, {"status": "x"}, {"rule": "9" * 30}, {"day": "2027-02-30"}]
)
def test_a_bad_filter_is_named(history, owner_client, query):
    assert "banner error" in owner_client.get("/journal/", query).text
    assert owner_client.get("/journal/csv/", query).status_code == 400


def test_lines_outlive_what_they_link_to(firm, history, owner_client):
    job = firm.all(Job).get(rule=history)
    links = [f'href="/deals/{job.deal_id}/"', f'href="/jobs/{job.pk}/"']
    assert all(link in owner_client.get("/journal/").text for link in links)
    deals.delete(firm.actor, firm.won.deals.get())
    rules.delete(firm.actor, history)
    job.delete()
    page = owner_client.get("/journal/").text
    assert f'<option value="{history.pk}">Cheer' in page and "Wall" in page
    assert not any(link in page for link in links)


def test_a_refresh_sends_nothing_until_there_is_news(firm, history, owner_client):
    newest = owner_client.get("/journal/").context["newest"]
    headers = {"HX-Request": "true", "X-Newest-Line": str(newest)}
    assert owner_client.get("/journal/", headers=headers).status_code == 204
    firm.deal("Gate", firm.won)
    assert "Gate" in owner_client.get("/journal/", headers=headers).text


def test_the_page_sweeps_its_own_company_now_and_then(
    firm, outsider, clock, owner_client, monkeypatch
):
    monkeypatch.setattr(journal_page, "monotonic", iter([0, 1, journal_page.PAUSE]).__next__)
    for company in (firm, outsider):
        company.rule()
        company.deal("Roof", company.offer)
    assert shown(owner_client) == []
    clock.advance(hours=1)
    assert shown(owner_client) == []
    assert shown(owner_client) == ["Roof"]
    assert outsider.jobs() == ["queued"]


def test_a_failing_sweep_does_not_fail_the_page(owner_client, monkeypatch, caplog):
    monkeypatch.setattr(journal_page, "sweep_local", lambda company: 1 / 0)
    assert owner_client.get("/journal/").status_code == 200
    assert "ZeroDivisionError" in caplog.text


def test_the_download_follows_the_filters_and_the_time_zone(history, owner_client):
    response = owner_client.get("/journal/csv/", {"rule": history.pk})
    assert response.content.startswith(b"\xef\xbb\xbf")
    _, row = table(response)
    assert row[:4] == ["2027-03-02 00:30:00", "Done", "Cheer", "Wall"]


def test_german_excel_gets_semicolons(firm, history, owner_client):
    firm.owner.language = "de"
    firm.owner.save()
    rows = table(owner_client.get("/journal/csv/"), ";")
    assert sorted(row[3] for row in rows[1:]) == ["Roof", "Tür", "Wall"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", '=1";=2,\n=3'])
def test_no_cell_is_a_formula(firm, owner_client, text):
    firm.rule(name=text, delay="now")
    firm.deal(text, firm.offer)
    _, row = table(owner_client.get("/journal/csv/"))
    assert row[2:4] == [f"'{text}", f"'{text}"]
