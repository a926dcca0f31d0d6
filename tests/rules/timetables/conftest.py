from tests.admin.conftest import boss
from tests.api.conftest import api

__all__ = ["api", "boss"]
