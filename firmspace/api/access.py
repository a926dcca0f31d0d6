"""Who is calling, and whether they may."""

import time

from django.core.cache import cache
from django.http import HttpRequest

from firmspace.api.errors import Problem
from firmspace.companies import tokens
from firmspace.companies.models import Company, Role, Token
from firmspace.core import tracing
from firmspace.core.actor import Actor

REQUESTS_A_MINUTE = 6000


class ApiRequest(HttpRequest):
    """A request that has passed `admit`."""

    token: Token
    role: Role
    company: Company
    actor: Actor


def admit(request: ApiRequest, scope: str, role: Role) -> None:
    """A token may do what both its scopes and its person's present role allow."""
    token = tokens.authenticate(tokens.bearer_secret(request))
    if token is None:
        raise Problem(401, headers={"WWW-Authenticate": "Bearer"})
    count_request(f"token:{token.pk}")
    request.token, request.role, request.company = token, Role(token.role), token.company
    if not (request.role.includes(role) and request.role.includes(tokens.SCOPES[scope].role)):
        raise Problem(403, "The role of this token's person does not allow that.", code="role")
    if not tokens.allows(token, scope):
        raise Problem(403, f"This token lacks the scope {scope}.", code="scope")
    request.actor = Actor(token.company, token.user, trace_id=tracing.of_request(request))


def count_request(caller: str) -> None:
    """In the cache, and so for each process: a row would make every read a write."""
    minute, second = divmod(int(time.time()), 60)
    key = f"api-rate:{caller}:{minute}"
    cache.add(key, 0, timeout=120)
    if cache.incr(key) > REQUESTS_A_MINUTE:
        message = f"A token or a source can make {REQUESTS_A_MINUTE:,} requests a minute."
        raise Problem(429, message, headers={"Retry-After": str(60 - second)})
