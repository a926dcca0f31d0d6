"""The shortcuts around Django give what Django would."""

from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from firmspace.crm.models import Deal
from firmspace.events.models import Event
from firmspace.events.rows import insert_rows


@pytest.mark.parametrize("kind", [list, set, tuple])
def test_a_long_list_of_ids_finds_its_rows(firm, kind):
    wanted, _other = firm.deal(stage=firm.offer), firm.deal(stage=firm.won)
    nobodys = [-1, 0, 2**70, *range(10**6, 10**6 + 40_000)]  # past SQLite's limit on parameters
    deals = firm.all(Deal)

    assert list(deals.filter(pk__in=kind([wanted.pk, *nobodys]))) == [wanted]
    assert list(deals.filter(stage__in=kind([firm.offer.pk, *nobodys]))) == [wanted]
    assert list(deals.exclude(stage__in=kind([firm.won.pk, *nobodys]))) == [wanted]


def test_a_list_with_anything_but_ids_goes_djangos_way(firm):
    deal, nobodys = firm.deal(stage=firm.offer), list(range(-20, 0))

    for key, value in ("pk", str(deal.pk)), ("stage", firm.offer):
        assert list(firm.all(Deal).filter(**{f"{key}__in": [value, None, *nobodys]})) == [deal]
    with CaptureQueriesContext(connection) as statements, pytest.raises(ValueError):
        list(firm.all(Deal).filter(pk__in=["0) OR (1 = 1", *nobodys]))
    assert not statements


def test_times_and_values_that_are_equal_but_differ_come_back_as_they_were(firm):
    times = [datetime(year, 1, 2, 3, 4, 5, micro, UTC) for year, micro in [(1, 0), (9999, 120000)]]
    rows = list(zip(times, [{"n": 1}, {"n": True}], strict=True))
    insert_rows([Event.new(company_id=firm.company.pk, type="x", at=at, data=d) for at, d in rows])

    stored = firm.all(Event).filter(type="x").order_by("pk").values_list("at", "data")
    assert repr(list(stored)) == repr(rows)
