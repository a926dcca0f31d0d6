"""What the pages about jobs say about a workflow's."""

from django.utils import timezone

from firmspace.crm.models import Notification
from firmspace.mail.models import Message
from firmspace.monitoring.pages import audit
from firmspace.monitoring.pages.figures import OverviewFigures
from rules.engine.sweep import drain
from rules.models import Incident, Job, Review
from tests.api.client import Api
from tests.rules.runs.samples import TELL, failing, follow_up, last_run, words
from tests.rules.workflows.building import (
    job_at,
    mail,
    offer,
    reply,
    rewrite,
    runs,
    task,
    wait,
    workflow,
)


def decide(client, firm, act, **sent):
    sent |= {"act": act, "scope": "all", "seen": timezone.now().isoformat()}
    return words(client.post(firm.all(Incident).get().get_absolute_url(), sent, follow=True))


def test_the_journals_filter_takes_a_workflow_with_its_steps(owner_client, firm):
    flow = follow_up(firm)
    firm.rule(delay="now")
    reply(firm, offer(firm))

    response = owner_client.get(f"/journal/?rule={flow.pk}")

    names = [line.rule_name.removeprefix("Offer follow-up") for line in response.context["lines"]]
    assert names == [" · talk", " · reply", " · prepare", ""]
    assert response.text.count(f'href="/runs/{last_run(firm).pk}/"') == 4
    assert len(owner_client.get(f"/journal/csv/?rule={flow.pk}").text.splitlines()) == 5


def test_a_waits_page_says_what_its_buttons_do_to_the_run(clock, owner_client, firm):
    flow = workflow(firm, wait("reply", otherwise=[task("call", delay="1d")]))
    offer(firm)
    path = f"/jobs/{job_at(firm, 'reply').pk}/"

    page = owner_client.get(path)
    assert f'href="{flow.get_edit_url()}#step-reply"' in page.text
    assert "End the wait now Cancel and stop the run Edit the step" in words(page)
    assert "Step Wait up to 3 days until an e-mail is received Trigger When a deal" in words(page)
    assert "That ends 1 wait" in words(owner_client.post(f"{path}run/", follow=True))

    path = f"/admin/rules/job/{job_at(firm, 'call').pk}/"
    assert f'href="/runs/{last_run(firm).pk}/"' in owner_client.get(f"{path}change/").text
    assert "That has stopped 1 run." in words(owner_client.post(f"{path}cancel/", follow=True))
    assert runs(firm) == [("stopped", "stopped_by_hand")]


def test_an_incident_offers_to_retry_only_the_steps_whose_runs_wait(owner_client, firm):
    flow = failing(firm, **TELL)
    offer(firm)
    drain()
    page = owner_client.get(firm.all(Incident).get().get_absolute_url())
    assert 'value="retry"' not in page.text and "These steps cannot be tried again" in words(page)
    assert f'href="{flow.get_edit_url()}#step-mail"' in page.text

    rewrite(firm, flow, *({k: v for k, v in s.items() if k != "on_failure"} for s in flow.steps))
    offer(firm, "Wall")
    drain()
    page = owner_client.get(firm.all(Incident).get().get_absolute_url())
    assert page.text.count('value="retry"') == 2  # for all, and for the one

    text = decide(owner_client, firm, "retry")
    assert "1 job is checked and tried again." in text and "1 job cannot be tried again" in text


def test_settling_a_step_says_what_becomes_of_its_run(owner_client, firm):
    failing(firm)
    offer(firm)
    drain()
    text = decide(owner_client, firm, "mark_done", evidence="I have called.")
    assert "1 run goes on, without an output" in text and firm.tasks() == ["after"]

    firm.all(Incident).delete()
    offer(firm, "Wall")
    drain()
    assert "That has stopped 1 run." in decide(owner_client, firm, "discard")


def test_an_approval_names_the_step_that_asks_in_a_live_workflow(owner_client, firm):
    ask = task("ask", "About {{ steps.reply.message.subject }}", name="Call", review=True)
    workflow(firm, wait("reply", then=[ask]))
    reply(firm, offer(firm))
    review = firm.all(Review).get()
    told = "Offer follow-up · Call This step asks for approval."

    assert told in words(owner_client.get("/inbox/"))
    assert "1 step with approval" in words(owner_client.get("/admin/rules/rule/"))
    for path in (review.get_absolute_url(), f"/inbox/held/{review.job.rule_id}/review_mode/"):
        text = words(owner_client.get(path))
        assert told in text and "Without a yes it stops" in text
        assert "no longer asks" not in text and "run_id" not in text
    assert firm.all(Notification).get().body.endswith("This step asks for approval.")


def test_an_approval_says_where_its_own_run_goes_without_a_yes(owner_client, firm):
    flow = workflow(firm, task("ask", review=True))
    offer(firm, "Roof")
    rewrite(firm, flow, task("ask", review=True, on_failure=[task("mend")]))
    offer(firm, "Shed")
    drain()

    older, newer = (words(owner_client.get(r.get_absolute_url())) for r in firm.all(Review))

    assert "Without a yes it stops." in older
    assert "Without a yes it takes the steps for a failure." in newer


def test_a_customer_never_reads_a_steps_key_as_the_subject(firm, mailbox):
    workflow(firm, mail())
    offer(firm)
    drain()
    assert firm.all(Message).get().subject == "Offer follow-up"


def test_figures_count_only_the_steps_that_act(client, firm):
    follow_up(firm)
    offer(firm, "Waits")
    reply(firm, offer(firm))

    assert firm.all(Job).filter(status="succeeded").count() == 6
    assert OverviewFigures(firm.company, timezone.now()).runs().total == 3
    metrics = client.get("/metrics", headers={"Authorization": f"Bearer {Api(firm).secret}"}).text
    assert 'jobs_ended_last_hour{company="acme",status="succeeded"} 3.0' in metrics
    assert 'runs_open{company="acme",status="running"} 1.0' in metrics


def test_the_audit_trail_has_one_entry_for_a_save(firm):
    firm.edit(follow_up(firm), mode="paused")
    assert audit.index(firm.company, "rules").count() == 2


def test_an_undo_says_that_it_stops_the_runs_under_way(clock, owner_client, firm):
    flow = workflow(firm, task("one"), {"key": "mail", "action": "send_email", "message": "Hi"})
    offer(firm), offer(firm, "Wall")
    drain()
    path = f"/jobs/{job_at(firm, 'one').pk}/undo/"

    page = owner_client.get(path)
    assert "1 run is under way and stops" in words(page)
    assert f"/admin/rules/rule/{flow.pk}/undo/" in page.text
    owner_client.post(path)
    assert [status for status, _ in runs(firm)] == ["blocked", "stopped"]

    text = words(owner_client.get(f"/admin/rules/rule/{flow.pk}/undo/"))
    assert "1 job can be undone" in text and "The workflow is still on." in text
