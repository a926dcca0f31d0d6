import pytest

from firmspace.companies.configuration import configure
from firmspace.companies.models import Member, Role
from firmspace.crm.models import Notification
from firmspace.runtime.periodic import PeriodicTasks
from rules.approvals.reminders import remind_and_expire
from tests.admin.pages import Form, url
from tests.api.client import Api
from tests.refusals import refused
from tests.rules.approvals import approve, held_task, statuses, task_rule
from tests.runtime.daily.test_run import daily


@pytest.fixture
def people(firm):
    responsible, deputy = firm.member("first", Role.ADMIN), firm.member("deputy", Role.ADMIN)
    firm.all(Member).filter(user=responsible).update(deputy=deputy)
    return responsible, deputy


def told(firm):
    """Who, apart from the first notification and the alert on old approvals."""
    notices = firm.all(Notification).exclude(link__startswith="/runbooks/")
    return [notification.user for notification in notices][1:]


def test_each_step_comes_once_and_on_time(firm, outsider, people, clock):
    responsible, deputy = people
    held_task(firm, owner=responsible)
    held_task(outsider)
    expected = []
    for hours, person in (24, responsible), (24, deputy), (24, firm.owner), (96, responsible):
        clock.advance(hours=hours, seconds=-1)
        remind_and_expire(firm.company)
        assert told(firm) == expected
        clock.advance(seconds=1)
        PeriodicTasks().run_due(firm.company)
        remind_and_expire(firm.company)
        expected.append(person)
        assert told(firm) == expected
    assert (statuses(firm), firm.jobs()) == (["expired"], ["cancelled"])
    assert firm.journal() == [("skipped", "review_expired")]
    assert (told(outsider), statuses(outsider)) == ([], ["open"])


def test_a_deputy_who_may_not_decide_is_passed_over(firm, people, clock):
    firm.all(Member).filter(user=people[1]).update(role=Role.MEMBER)
    held_task(firm, owner=people[0])
    clock.advance(hours=80)
    remind_and_expire()
    assert told(firm) == [people[0], firm.owner]


def test_many_held_over_hours_make_one_notice_a_step(firm, clock):
    task_rule(firm)
    for _ in range(7):
        firm.deals(30, firm.offer)
        clock.advance(hours=1)
    for _ in range(175):
        clock.advance(hours=1)
        remind_and_expire()
    notices = [notification.body for notification in firm.all(Notification)]
    assert len(notices) == 5 and "210 jobs" in notices[1] and "expired" in notices[4]
    assert firm.jobs() == ["cancelled"] * 210


def test_after_downtime_processes_at_once_tell_each_person_once(firm, people, clock, children):
    held_task(firm, owner=people[0])
    clock.advance(days=4)
    children.race((remind_and_expire,), (remind_and_expire,))
    assert told(firm) == [*people, firm.owner]
    clock.advance(days=4)
    children.race((remind_and_expire,), (remind_and_expire,))
    assert (len(told(firm)), len(firm.journal())) == (4, 1)


def test_the_deadline_holds_before_the_timers_have_run(firm, clock):
    configure(firm.actor, review_expiry_hours=100)
    held_task(firm)
    clock.advance(hours=100)
    assert (approve(firm), firm.tasks()) == (0, [])


def test_the_steps_must_be_in_order(firm, owner_client):
    for values, errors in [
        ({"review_reminder_hours": 0}, {"review_reminder_hours": "min_value"}),
        ({"review_reminder_hours": 48}, {"review_deputy_hours": "out_of_order"}),
        ({"review_expiry_hours": 9000}, {"review_expiry_hours": "max_value"}),
    ]:
        assert refused(configure, firm.actor, **values) == errors
    page = Form(owner_client, url(firm.company)).submit(review_expiry_hours=5)
    assert "which is at hour 72" in page.text


def test_the_api_shows_no_review_as_open_past_its_deadline(firm, outsider, clock):
    held_task(firm)
    held_task(outsider)
    clock.advance(days=7)
    api = Api(firm)
    assert api.get("reviews?status=open").json()["count"] == 0
    assert [review["status"] for review in api.get("reviews").json()["items"]] == ["expired"]
    assert (firm.jobs(), statuses(outsider)) == (["cancelled"], ["open"])


def test_the_daily_command_runs_them_too(firm, clock):
    held_task(firm)
    clock.advance(days=7)
    daily()
    assert statuses(firm) == ["expired"]
