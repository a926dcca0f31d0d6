"""Fits django-rq's pages to the content security policy, and lets them wait for Redis."""

import re
from collections.abc import Callable

from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse

from firmspace.web import waiting

PREFIX = "/django-rq/"
# Its one script calls a plug-in that Django no longer has, and each `onclick` doubles a link.
_INLINE_SCRIPT = re.compile(
    rb'<script type="text/javascript">.*?</script>| onclick="[^"]*"', re.DOTALL
)


class DashboardMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.with_inline_styles = csp_update({"style-src": [SELF, UNSAFE_INLINE]})(get_response)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(PREFIX):
            return self.get_response(request)
        if not waiting.step_aside():
            return HttpResponse("Too many requests are waiting.\n", "text/plain", status=503)
        response = self.with_inline_styles(request)
        assert isinstance(response, HttpResponse)
        if response["Content-Type"].startswith("text/html"):
            response.content = _INLINE_SCRIPT.sub(b"", response.content)
        return response
