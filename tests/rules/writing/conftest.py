import pytest
from django.core.cache import cache

from firmspace.crm.services import custom_fields
from tests.admin.conftest import boss

__all__ = ["boss"]


@pytest.fixture(autouse=True)
def _no_token_is_throttled():
    cache.clear()


@pytest.fixture
def tier(firm):
    tier = {"on": "contact", "name": "tier", "label": "Tier", "kind": "choice"}
    return custom_fields.create(firm.actor, choices=["A", "B"], **tier)
