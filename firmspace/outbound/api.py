import json
from contextlib import AbstractContextManager
from typing import Any

from firmspace.api import ApiRequest, Routes
from firmspace.outbound.connections import Connections


def routes_for(service: Connections[Any]) -> Routes:
    """They look up the hosts in a request before any transaction has begun."""

    def looked_up(request: ApiRequest) -> AbstractContextManager[None]:
        try:
            body = json.loads(request.body)
        except (ValueError, RecursionError):
            body = None  # the endpoint says what is wrong with it
        return service.looked_up(body if isinstance(body, dict) else {})

    return Routes("connections", preparation=looked_up)
