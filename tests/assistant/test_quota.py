from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from uuid import uuid4

import pytest
from django.db import connection

from firmspace.assistant import chat, quota
from firmspace.assistant.refusals import Refused
from rules.engine.sweep import drain
from tests.assistant import ai_rule, set_company, units_used

USED_UP = "error", "ai_quota_used"


@pytest.mark.each_database
def test_twenty_takers_of_the_last_five_units_get_five(firm):
    set_company(firm, ai_daily_quota=5)
    start = Barrier(20)

    def take(_number):
        start.wait(60)
        try:
            quota.take(firm.company, firm.company.today(), by_rule=False)
        except Refused:
            return False
        finally:
            connection.close()
        return True

    with ThreadPoolExecutor(20) as pool:
        assert sum(pool.map(take, range(20))) == units_used(firm) == 5


def test_rules_leave_the_chat_its_share(firm, outsider, rule, model):
    set_company(firm, ai_daily_quota=5)
    firm.deals(6, firm.offer)
    drain()
    assert (len(model.received), firm.journal().count(USED_UP)) == (4, 2)
    chat.ask(firm.actor, "Hello", uuid4())
    with pytest.raises(Refused, match=r"quota \(5\) is used up"):
        chat.ask(firm.actor, "Hello", uuid4())
    assert (units_used(firm), units_used(outsider)) == (5, 0)


def test_the_day_is_the_companys(firm, clock, model):
    set_company(firm, ai_daily_quota=1, ai_automation_share=100)
    ai_rule(firm)
    for moment in ("2027-03-01T00:30", "2027-03-01T23:30", "2027-03-02T00:30"):
        clock.set(moment)
        firm.deal(stage=firm.offer)
        drain()
    assert [line == USED_UP for line in firm.journal()] == [False, True, False]


def test_the_plan_is_checked_when_it_acts(firm, deal, model):
    set_company(firm, plan="basic")
    drain()
    assert (firm.journal(), model.received) == ([("error", "ai_not_in_plan")], [])
    assert units_used(firm) == 0
