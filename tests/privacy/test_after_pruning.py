"""The journal and notifications outlast the jobs that tie them to a contact."""

import pytest

from firmspace.crm.models import Notification
from firmspace.crm.services import contacts
from firmspace.privacy.erasing import erase
from firmspace.runtime.daily import pruning
from journal.models import Line
from rules.models import Job


@pytest.fixture
def prune(firm, clock):
    def prune():
        clock.advance(days=91)
        pruning.prune(firm.company)

    return prune


@pytest.fixture
def as_in_the_first_release(monkeypatch):
    monkeypatch.setattr(pruning, "_quoting_a_contact", lambda company: [], raising=False)


def journal(firm):
    return [f"{line.deal_title} {line.message}" for line in firm.all(Line)]


def test_a_line_is_found_by_its_job_even_under_a_forgotten_name(firm, prune):
    firm.rule(trigger="contact.created", delay="now", action="notify", message="{{customer.name}}")
    person = contacts.update(firm.actor, firm.contact("Zoë Altvater"), name="Z. Quandtberg")
    prune()
    erase(firm.actor, person.pk)
    assert journal(firm) == [" […]"]


def test_such_a_job_goes_once_its_line_has(firm, prune):
    firm.rule(trigger="contact.created", delay="now", message="Call")
    firm.contact()
    prune()
    assert firm.jobs() == ["succeeded"]
    firm.all(Line).delete()
    prune()
    assert firm.jobs() == []


@pytest.mark.usefixtures("as_in_the_first_release")
@pytest.mark.parametrize(
    "rule",
    [
        {"action": "notify", "message": "{{ customer.first_name }} is allergic"},
        {"trigger": "contact.created", "action": "notify", "message": "{{ customer.last_name }}"},
        {
            "trigger": "contact.created",
            "action": "add_note",
            "params": {"on": "contact"},
            "message": "Is allergic",
        },
    ],
    ids=["by its deal", "by a name that nobody shares", "by what the job wrote"],
)
def test_a_line_whose_job_is_gone_is_found(firm, prune, rule):
    firm.rule(delay="now", **rule)
    person, other = (
        firm.contact("", first_name="Zoë", last_name=name) for name in ("Quandtberg", "Anders")
    )
    for contact in (person, other):
        firm.deal(f"Roof {contact.last_name}", firm.offer, contact=contact)
    prune()
    assert not firm.all(Job)
    others = journal(firm)[1]

    erase(firm.actor, person.pk)

    assert journal(firm) in (["Roof […] […]", others], [" […]", others])


@pytest.mark.usefixtures("as_in_the_first_release")
def test_a_line_that_may_be_a_namesakes_is_left_to_a_person(firm, prune):
    firm.rule(trigger="contact.created", delay="now", action="notify", message="{{customer.name}}")
    person, _namesake = firm.contact("Zoë Anders"), firm.contact("Zoë Anders")
    prune()
    before = journal(firm)
    left = erase(firm.actor, person.pk).left
    assert journal(firm) == before
    assert [mention.link for mention in left].count("/journal/") == 2


@pytest.mark.usefixtures("as_in_the_first_release")
def test_a_notification_whose_job_is_gone_is_found_by_its_link(firm, prune):
    firm.rule(delay="now", action="notify", message="Is allergic")
    person = firm.contact()
    firm.deal(stage=firm.offer, contact=person)
    firm.deal(stage=firm.offer)
    prune()
    erase(firm.actor, person.pk)
    assert [each.body for each in firm.all(Notification)] == ["[…]", "Is allergic"]
