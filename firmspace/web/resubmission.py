"""A form that is sent twice, by a double click or a reload, is carried out once.

No form has to do anything for it: Django masks the CSRF token anew for each page, so the token
names the page. A request counts as carried out if its view redirects, or says `carried_out`.
"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from firmspace.companies.models import SentForm
from firmspace.companies.models.receipt import seal_for
from firmspace.web import waiting

KEPT_FOR = timedelta(days=30)
# A browser that sends again this soon has dropped the first answer, so it gets that one.
UNSEEN_FOR = timedelta(seconds=5)
LONGEST_WAIT = 15  # seconds that a repeat waits for the first request's answer

R = TypeVar("R", bound=HttpResponse)


def carried_out(response: R) -> R:
    """For a view that cannot redirect after its work, because it shows a secret once."""
    vars(response)["is_carried_out"] = True
    return response


@dataclass(frozen=True, slots=True)
class _Claim:
    form: SentForm
    token: str  # seals the answer, and is stored nowhere


class OncePerFormMiddleware:
    """Stands before the sessions' middleware, so that an answer is stored with its cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if claim := vars(request).get("form_claim"):
            _record(claim, response)
        return response

    def process_view(self, request: HttpRequest, view: Any, *_route: Any) -> HttpResponse | None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False):
            return None
        token = request.POST.get("csrfmiddlewaretoken", "")
        if len(token) != CSRF_TOKEN_LENGTH:  # not from a page's form
            return None
        page, content = _digest(token), _digest(token, _content(request))
        deadline = time.monotonic() + LONGEST_WAIT
        while True:
            form, is_first = SentForm.objects.get_or_create(page=page, content=content)
            if is_first:
                vars(request)["form_claim"] = _Claim(form, token)
                return None
            if form.sealed_answer:
                return _repeat(request, _Claim(form, token))
            if time.monotonic() > deadline or not waiting.step_aside(polls_database=True):
                text = _("This form was sent already, and has had no answer. Check what it did.")
                messages.warning(request, text)
                return HttpResponseRedirect(_page_of(request))
            time.sleep(0.05)


def _record(claim: _Claim, response: HttpResponse) -> None:
    form, forms, now = claim.form, SentForm.objects.all(), timezone.now()
    if not (response.has_header("Location") or hasattr(response, "is_carried_out")):
        form.delete()  # it was refused or has only read, and may come again
        return
    answer = {
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "content": response.text,
    }
    sealed = seal_for(claim.token).encrypt(json.dumps(answer).encode())
    forms.filter(pk=form.pk).update(at=now, sealed_answer=sealed)
    # After something else from the same page, the same again is meant: move, move back, move.
    earlier = forms.filter(page=form.page, at__lt=form.at).exclude(sealed_answer=b"")
    (earlier | forms.filter(at__lt=now - KEPT_FOR)).delete()


def _repeat(request: HttpRequest, first: _Claim) -> HttpResponse:
    answer = json.loads(seal_for(first.token).decrypt(bytes(first.form.sealed_answer)))
    if timezone.now() - first.form.at > UNSEEN_FOR:
        messages.info(request, _("This form had been sent already. Nothing was done again."))
        return HttpResponseRedirect(answer["headers"].get("Location", request.get_full_path()))
    cookies, location = answer.pop("cookies"), answer["headers"].get("Location")
    response = HttpResponseRedirect(location, **answer) if location else HttpResponse(**answer)
    for cookie in cookies:
        response.cookies.load(cookie)
    return response


def _page_of(request: HttpRequest) -> str:
    """The address that was posted to may take nothing but a POST."""
    referrer = request.headers.get("Referer", "")
    return referrer if referrer.startswith(request.build_absolute_uri("/")) else "/"


def _content(request: HttpRequest) -> list[Any]:
    files = [(file.name, file.size) for _name, each in request.FILES.lists() for file in each]
    return [request.get_full_path(), sorted(request.POST.lists()), files]


def _digest(*parts: Any) -> str:
    """Keyed, because a form may hold a password."""
    return salted_hmac("sent_form", json.dumps(parts), algorithm="sha256").hexdigest()
