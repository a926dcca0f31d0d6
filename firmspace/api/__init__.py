"""What every call of the HTTP API passes through."""

from .access import ApiRequest
from .errors import Problem, api_names
from .paging import Page, Paging, page
from .routes import Routes
from .schemas import Day, Input, Integer, Output, Percent
