import pytest

from tests.admin.conftest import boss
from tests.api.conftest import api
from tests.firm import Firm

__all__ = ["api", "boss"]


@pytest.fixture
def firm(transactional_db, clock):
    """Founded by the test's clock, so that its history begins there."""
    return Firm("acme")
