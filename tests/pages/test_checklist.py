"""A new company's first steps."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from firmspace.outbound.models import Dependency
from tests.admin.pages import url

HIDE = "/checklist/hide/"


def ticks(client):
    page = client.get("/", follow=True).text
    return [item.startswith(" done") for item in page.split('<li class="task')[1:]]


def test_it_ticks_itself_and_then_is_gone_for_good(owner_client, firm, outsider, request):
    outsider.rule(), outsider.contact()
    assert ticks(owner_client) == [False, False, False]
    firm.deal()
    assert ticks(owner_client) == [True, False, False]
    firm.rule()
    mailbox = request.getfixturevalue("mailbox")
    assert ticks(owner_client) == [True, False, True]
    assert "has yet to pass its connection test" in owner_client.get("/journal/").text
    owner_client.post(url(mailbox, "test"))
    assert ticks(owner_client) == []
    firm.all(Dependency).update(failures=1)
    assert ticks(owner_client) == []


def test_once_put_away_it_costs_no_query(owner_client, firm, outsider):
    def queries():
        with CaptureQueriesContext(connection) as made:
            owner_client.get("/journal/")
        return len(made)

    queries()  # the first visit also sweeps
    before = queries()
    assert owner_client.get(HIDE).status_code == 405
    owner_client.post(HIDE)
    assert (ticks(owner_client), queries()) == ([], before - 1)
    owner_client.force_login(outsider.owner)
    assert ticks(owner_client) == [False, False, False]


def test_a_member_neither_sees_nor_hides_it(client, firm):
    client.force_login(firm.member("sam"))
    assert ticks(client) == []
    assert client.post(HIDE).status_code == 403
