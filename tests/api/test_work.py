import pytest

from firmspace.companies.models import Company
from rules.engine.sweep import drain, sweep
from tests.api.client import Api
from tests.billing import at_once


def queue(firm, count=1, mode="live", **params):
    rule = firm.rule(action="external", params={"topic": "t"} | params, delay="now", mode=mode)
    return rule, firm.deals(count, firm.offer)


def claim(api, topic="t"):
    return api.post("work/claim", {"topic": topic, "lease_seconds": 60}).json()["items"]


def report(api, work, verb, **body):
    return api.post(f"work/{work['job_id']}/{verb}", {"token": work["token"]} | body)


def fail(api, work, error_class="transient_error"):
    return report(api, work, "fail", error_class=error_class, message="Out of paper.")


def test_heartbeats_keep_a_job_and_show_progress(api, firm, clock, owner_client):
    queue(firm)
    assert claim(api, "other") == []
    [work] = claim(api)
    assert work["payload"]["data"]["message"] == "Follow up on Deal 0"
    assert api.items("jobs")[0]["trace_id"] in work["traceparent"]
    report(api, work, "heartbeat", progress=40)
    clock.advance(minutes=2)
    drain()
    assert [(j["status"], j["progress"]) for j in api.items("jobs")] == [("running", 40)]
    assert "40% done" in owner_client.get(f"/jobs/{work['job_id']}/").text
    assert [report(api, work, "complete").json()["status"] for _ in "12"] == ["succeeded"] * 2
    assert fail(api, work).status_code == 409
    assert firm.journal() == [("ok", "")]


def test_jobs_that_wait_for_a_worker_show_everywhere(api, firm, owner_client):
    external = {"action": "external", "params": {"topic": "t"}, "delay": "now", "message": "Pack"}
    rule = firm.rule(trigger="custom.x", **external)
    api.post("events", {"specversion": "1.0", "id": "1", "source": "shop", "type": "x"})
    deal = firm.deal()
    api.create("jobs", rule_id=rule.pk, deal_id=deal.pk, fingerprint="a")
    assert [(item["verdict"], item["text"]) for item in api.items("forecast")] == [
        ("act", "Pack")
    ] * 2
    assert api.post(f"rules/{rule.pk}/backtest", {"days": 1}).status_code == 200
    assert api.post(f"rules/{rule.pk}/impact", {"message": "Wrap"}).status_code == 200
    pages = ["/upcoming/", deal.get_absolute_url(), f"/admin/rules/rule/{rule.pk}/change/"]
    for job in api.items("jobs"):
        pages += [f"/jobs/{job['id']}/", f"/traces/{job['trace_id']}/"]
    assert {owner_client.get(page).status_code for page in pages} == {200}


def test_a_lapsed_lease_is_unknown_until_a_late_completion(api, firm, clock):
    queue(firm)
    [work] = claim(api)
    clock.advance(minutes=2)
    assert [report(api, work, "heartbeat").status_code, fail(api, work).status_code] == [409, 409]
    assert (firm.jobs(), claim(api)) == (["unknown"], [])
    assert report(api, work, "complete").json() == {"status": "succeeded"}
    assert api.items("incidents?open=true") == []


@pytest.mark.parametrize("topic", ["t", "other"])
def test_only_the_worker_that_deduplicates_gets_a_job_again(api, firm, clock, topic):
    rule, _deals = queue(firm, deduplicates=True)
    [first] = claim(api)
    clock.advance(minutes=2)
    sweep()
    firm.edit(rule, params={"topic": topic, "deduplicates": True})
    clock.advance(minutes=2)
    assert [work["key"] for work in claim(api, topic)] == ([first["key"]] if topic == "t" else [])
    assert fail(api, first).status_code == 409
    assert firm.jobs() == ["running" if topic == "t" else "unknown"]


@pytest.mark.parametrize(
    ("error_class", "status"),
    [("transient_error", "queued"), ("permission_error", "failed"), ("unknown_outcome", "unknown")],
)
def test_error_classes(api, firm, error_class, status):
    queue(firm)
    assert fail(api, claim(api)[0], error_class).json() == {"status": status}
    assert claim(api) == []


def test_a_claim_passes_over_what_is_no_longer_true(api, firm):
    _rule, (gone, stays) = queue(firm, 2)
    firm.move(gone, firm.lost)
    assert [work["payload"]["data"]["deal_id"] for work in claim(api)] == [stays.pk]
    assert firm.journal() == [("skipped", "left_stage")]


@pytest.mark.parametrize("hold", ["paused", "shadow", "reduced", "stopped", "outbound"])
def test_what_holds_our_workers_holds_theirs(api, firm, settings, hold):
    rule, _deals = queue(firm)
    if hold == "outbound":
        settings.OUTBOUND = False
    elif hold in ("paused", "shadow"):
        firm.edit(rule, mode=hold)
    else:
        Company.objects.update(operation=hold)
    assert (claim(api), firm.jobs()) == ([], ["queued"])


def test_review_comes_first(api, firm):
    queue(firm, mode="review")
    assert claim(api) == []
    [review] = api.items("reviews")
    api.post(f"reviews/{review['id']}/approve", {"fingerprint": review["fingerprint"]})
    assert len(claim(api)) == 1


def test_sweeps_spend_nothing_on_these_jobs(firm, clock):
    queue(firm, 30)
    firm.rule(trigger="deal.created")
    firm.deal()
    clock.advance(hours=2)
    assert sweep()["claimed"] == 1
    assert firm.jobs() == ["queued"] * 30 + ["succeeded"]


@pytest.mark.each_database
def test_rivals_never_share_a_job(api, firm):
    queue(firm, 3)
    ids = [work["job_id"] for items in at_once(5, lambda: claim(api)) for work in items]
    assert len(ids) == len(set(ids)) == 3


def test_scope_company_and_token(api, firm, outsider):
    queue(firm)
    assert Api(firm, scopes=["rules:write"]).post("work/claim", {"topic": "t"}).status_code == 403
    assert claim(Api(outsider)) == []
    [work] = claim(Api(firm, scopes=["work:write"]))
    assert report(Api(outsider), work, "complete").status_code == 404
    assert report(api, work | {"token": ""}, "complete").status_code == 404
