import pytest

from tests.connectors.pairing import Pair
from tests.servers.crms import STAND_INS


@pytest.fixture(params=STAND_INS)
def pair(request, firm, network, clock, monkeypatch):
    """Not connected yet. Whatever takes this runs for each connector."""
    # As the stand-ins lift their burst limits. tests/vendors checks the pace.
    monkeypatch.setattr("firmspace.connectors.vendors.hubspot.client.SEARCHES_A_SECOND", 100_000)
    return Pair(
        firm, request.param, network.start(STAND_INS[request.param](network.authority)), clock
    )


@pytest.fixture
def crm(pair):
    return pair.crm
