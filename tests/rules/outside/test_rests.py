"""A dependency that names a time to come back at, and one that knows no call's address."""

from datetime import timedelta

import pytest
from django.utils import timezone

from firmspace.monitoring import doctor
from firmspace.outbound import health
from firmspace.outbound.errors import CallFailed, ErrorClass
from firmspace.outbound.models import Dependency
from firmspace.webhooks.services import endpoints
from rules.engine import by_hand
from rules.engine.executors import outside
from rules.engine.executors.callers import Callers
from rules.engine.queue.lanes import find_lanes
from rules.engine.results.outcomes import Released
from rules.engine.sweep import drain, sweep, tick
from rules.inbox.banners import banners_for
from rules.inbox.outages import keep_incidents_true
from rules.models import Job
from rules.simulation.forecast import Forecast
from tests.rules.inbox.trouble import text_of
from tests.rules.outside import hook_rule, open_incidents
from tests.servers.programs import wait_until


def come_back_in(seconds, status=429):
    return status, {"Retry-After": str(seconds)}


def dependency(firm):
    return firm.all(Dependency).get()


def test_none_of_500_jobs_calls_before_the_time(firm, endpoint, receiver, clock):
    hook_rule(firm, endpoint)
    firm.deal("First", firm.offer)
    receiver.script(come_back_in(600))
    sweep()
    hook_rule(firm, endpoint, stage=firm.won)
    waiting = firm.deals(499, firm.won)
    by_hand.run_now(firm.actor, firm.all(Job))

    clock.advance(seconds=599)
    assert (drain(), len(receiver.received)) == ({}, 1)
    assert sorted(firm.all(Job).values_list("attempts", "retries")) == [(0, 0)] * 499 + [(1, 0)]

    clock.advance(seconds=1)
    drain()
    assert sorted(receiver.messages()) == sorted(["First", *(deal.title for deal in waiting)])
    assert (dependency(firm).condition, open_incidents(firm)) == ("up", [])


@pytest.mark.parametrize("answer", [come_back_in(600), 401])
def test_jobs_that_were_claimed_before_the_refusal_go_back(firm, endpoint, receiver, answer):
    hook_rule(firm, endpoint)
    firm.deals(3, firm.offer)
    [lane] = find_lanes(timezone.now())
    first, *others = outside.claim([(lane, 3)])
    receiver.script(answer)
    outside.send(*outside.prepare([first])[0])

    assert [cleared for _, cleared in outside.prepare(others)] == [Released(), Released()]
    waiting = firm.all(Job).exclude(pk=first.job_id)
    assert list(waiting.values_list("status", "attempts")) == [("queued", 0)] * 2


@pytest.mark.parametrize("answer", [200, 503, come_back_in(1)])
def test_a_call_that_was_under_way_does_not_end_the_rest(firm, endpoint, receiver, clock, answer):
    hook_rule(firm, endpoint)
    firm.deals(2, firm.offer)
    slow, refused = receiver.hang(then=answer), receiver.hang(then=come_back_in(600))
    with Callers() as callers:
        tick(callers.start)
        receiver.wait_for(2)
        refused.release()
        wait_until(lambda: dependency(firm).is_resting)
        slow.release()

    rest = dependency(firm)
    assert (rest.condition, rest.code) == ("resting", "http_429")
    assert rest.rests_until == timezone.now() + timedelta(seconds=600)
    assert set(firm.all(Job).values_list("retries", flat=True)) == {0}


def test_every_page_names_the_time(firm, outsider, endpoint, receiver, clock, owner_client):
    hook_rule(firm, endpoint)
    firm.deal("First", firm.offer)
    receiver.script(come_back_in(7200))
    sweep()
    firm.deal("Second", firm.offer)
    hook_rule(firm, endpoint, stage=firm.won, delay="3h")
    firm.deal("After the rest", firm.won)

    time = "1 Mar 2027, 11:00"
    waits = f"Waits until {time}, because {endpoint} takes nothing before then."
    assert [entry.waits_for for entry in Forecast(firm.company, 7)[0:3]] == [waits, waits, ""]
    pages = [text_of(owner_client.get(f"/jobs/{job.pk}/")) for job in firm.all(Job).order_by("pk")]
    assert [waits in page for page in pages] == [True, True, False]
    [banner] = banners_for(firm.company)
    assert banner.text == (
        f"Nothing is sent through “{endpoint}” until {time}. "
        f"{receiver.target} cannot take the call now (HTTP 429). 2 calls are waiting."
    )
    [incident] = open_incidents(firm)
    page = text_of(owner_client.get(incident.get_absolute_url()))
    assert "go on by themselves when the time is up" in page
    page = text_of(owner_client.get(f"/admin/webhooks/endpoint/{endpoint.pk}/change/"))
    assert f"Its jobs wait until {time}" in page
    assert [finding.level for finding in doctor.dependencies()] == ["note"]
    assert list(banners_for(outsider.company)) == []

    clock.advance(hours=2)
    drain()
    assert (open_incidents(firm), list(banners_for(firm.company))) == ([], [])


def test_endless_short_rests_cost_few_calls_and_reach_a_person(firm, endpoint, receiver, clock):
    hook_rule(firm, endpoint)
    firm.deal("Roof", firm.offer)
    receiver.default = come_back_in(1, 503)
    sweep()
    keep_incidents_true()
    assert open_incidents(firm) == []

    for _ in range(120):
        clock.advance(seconds=30)
        sweep()

    assert len(receiver.received) <= 16
    assert (firm.jobs(), len(open_incidents(firm))) == (["queued"], 1)


def test_a_test_that_passes_ends_the_rest(firm, endpoint, receiver, clock):
    hook_rule(firm, endpoint)
    receiver.script(come_back_in(60), come_back_in(3600))
    firm.deal("Roof", firm.offer)
    sweep()
    with pytest.raises(CallFailed):
        endpoints.test(endpoint)
    keep_incidents_true()
    assert (sweep(), len(open_incidents(firm))) == ({}, 1)

    endpoints.test(endpoint)
    sweep()
    assert (firm.jobs(), open_incidents(firm)) == (["succeeded"], [])


def test_one_calls_own_wish_holds_no_other(firm, endpoint):
    wish = {"retry_after": timedelta(hours=1), "blames_dependency": False}
    health.failed(endpoint.dependency, CallFailed(ErrorClass.TRANSIENT, "busy", "Busy.", **wish))
    assert not dependency(firm).is_resting


def test_a_404_from_every_call_is_one_outage(firm, endpoint, receiver, clock):
    hook_rule(firm, endpoint)
    firm.deals(30, firm.offer)
    receiver.default = 404
    for _ in range(3):
        drain()
        clock.advance(minutes=10)
    assert (set(firm.jobs()), firm.journal()) == ({"queued"}, [])
    assert [(i.outage, i.code) for i in open_incidents(firm)] == [(True, "http_404")]

    receiver.default = None
    drain()
    assert (len(receiver.messages()), open_incidents(firm)) == (30, [])
