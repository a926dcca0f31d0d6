"""What every call of the HTTP API passes through.

routes       `Routes`, the router that all endpoints are declared on
access       the token, its scope, its person's role and its rate
bodies       size, nesting and storable text
idempotency  a repeated POST gets the first reply
errors       one shape for every failure
schemas      request and reply schemas, derived from models
paging       lists
"""

from .access import ApiRequest
from .errors import Problem, api_names
from .paging import Page, Paging, page
from .routes import Routes
from .schemas import Day, Input, Integer, Output, Percent

__all__ = [
    "ApiRequest",
    "Day",
    "Input",
    "Integer",
    "Output",
    "Page",
    "Paging",
    "Percent",
    "Problem",
    "Routes",
    "api_names",
    "page",
]
