"""Workers and people that write one contact at the same moment."""

from threading import Barrier

import pytest
from django.conf import settings
from django.db import OperationalError, transaction

from firmspace.crm.models import Contact
from rules.actions import LOCAL
from rules.engine.decision import judge
from rules.engine.executors.local import run_jobs
from rules.models import Job
from tests.billing import at_once
from tests.rules.writing import inquire, writer

pytestmark = pytest.mark.skipif(not settings.ON_POSTGRES, reason="SQLite has one writer at a time")


@pytest.mark.parametrize("stops", [(True, False), (False, True)])
@pytest.mark.each_database
def test_two_jobs_that_upsert_one_address_at_once_make_one_contact(firm, clock, monkeypatch, stops):
    values = {"customer.email": "{{ data.email }}", "customer.email_opt_out": "{{ data.stop }}"}
    writer(firm, "upsert_contact", values, params={"overwrite": True}, delay="1h")
    for email, stop in zip(("Sam@Example.org", "sam@example.org"), stops, strict=True):
        inquire(firm, email=email, stop=stop)
    clock.advance(hours=1)
    both_claimed, lock = Barrier(2), judge.lock_companies

    def meet_and_lock(company_ids):
        both_claimed.wait(30)
        lock(company_ids)

    monkeypatch.setattr(judge, "lock_companies", meet_and_lock)
    job_ids = [job.pk for job in firm.all(Job)]
    at_once(2, lambda: run_jobs([job_ids.pop()]))

    assert firm.jobs() == ["succeeded"] * 2
    assert [contact.email_opt_out for contact in firm.all(Contact)] == [True]


@pytest.mark.each_database
def test_nobody_can_fill_a_field_between_the_look_and_the_write(firm, monkeypatch):
    deal, action, locked = firm.deal(contact=firm.contact()), LOCAL["set_fields"], []

    def is_locked():
        try:
            with transaction.atomic():
                list(firm.all(Contact).select_for_update(no_key=True, nowait=True))
        except OperationalError:
            return True
        return False

    monkeypatch.setattr(type(action), "simulate", lambda *_: locked.extend(at_once(1, is_locked)))
    writer(firm, "set_fields", {"customer.phone": "1"}, params={"only_if_empty": True})
    inquire(firm, deal)
    assert (locked, firm.jobs()) == ([True], ["succeeded"])
