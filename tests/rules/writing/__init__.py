"""Rules that write data, and the events to give them."""

from itertools import count

from journal.models import Line
from tests.api.client import Api

_numbers = count()


def writer(firm, action, values, **more):
    """It acts at once on the event `inquiry`."""
    params = {"values": values} | more.pop("params", {})
    defaults = {"trigger": "custom.inquiry", "delay": "now", "message": ""}
    return firm.rule(action=action, params=params, **defaults | more)


def inquire(firm, deal=None, **data):
    event = {"specversion": "1.0", "id": str(next(_numbers)), "source": "site", "type": "inquiry"}
    event |= {"data": data} | ({"subject": f"deal/{deal.pk}"} if deal else {})
    assert Api(firm).post("events", event).status_code == 202


def said(firm):
    return list(firm.all(Line).values_list("message", flat=True))


def fresh(record):
    record.refresh_from_db()
    return record
