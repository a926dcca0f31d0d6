"""Every failure under /api/v1 is a `Problem`, whatever raised it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import ninja.errors
from django.core.exceptions import (
    NON_FIELD_ERRORS,
    ObjectDoesNotExist,
    PermissionDenied,
    SuspiciousOperation,
    ValidationError,
)
from django.db import IntegrityError
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.log import log_response
from pydantic import BaseModel, Field

from firmspace.core import trouble
from firmspace.core.validation import Conflict

logger = logging.getLogger(__name__)

PREFIX = "/api/v1/"

_ERRORS = {
    400: ("bad_request", "The request is malformed, or names a host that is not this one."),
    401: ("unauthorized", "Send a valid token as “Authorization: Bearer TOKEN”."),
    403: ("forbidden", "This token may not do that."),
    404: ("not_found", f"There is no such path. See {PREFIX}docs; no path ends in a slash."),
    405: ("method_not_allowed", "This path takes only the methods in the Allow header."),
    409: ("conflict", "A record that this one depends on has just changed. Try again."),
    413: ("too_large", "The request is too large."),
    422: ("validation_failed", "The request is not valid."),
    429: ("rate_limited", "There are too many requests."),
    500: ("server_error", "The server failed. Its log has the cause."),
}
_TROUBLES = {
    trouble.DISK_FULL: "The server's disk is full. Nothing more can be saved until it has room.",
    trouble.NO_DATABASE: "The database is busy or cannot be reached. Try again later.",
}
_PYDANTIC_CODES = {
    "missing": "required",
    "extra_forbidden": "unknown_field",
    "literal_error": "invalid_choice",
    "enum": "invalid_choice",
    "greater_than_equal": "min_value",
    "less_than_equal": "max_value",
}


class Error(BaseModel):
    error: str = Field(examples=["validation_failed"])
    message: str
    fields: dict[str, str] = Field(examples=[{"stage_id": "unknown_stage"}])
    code: str = Field("", description="The cause, if it lies in no single field.")


class Problem(Exception):
    def __init__(
        self,
        status: int,
        message: str = "",
        *,
        fields: dict[str, str] | None = None,
        code: str = "",
        headers: dict[str, str] | None = None,
    ) -> None:
        phrase = HTTPStatus(status).phrase
        error, usual = _ERRORS.get(status, (phrase.lower().replace(" ", "_"), phrase))
        self.status, self.headers = status, headers
        self.body = Error(error=error, message=message or usual, fields=fields or {}, code=code)

    @classmethod
    def listing(cls, status: int, faults: Iterable[tuple[str, str, str]]) -> "Problem":
        """From (field, code, message); the field may be empty."""
        codes: dict[str, str] = {}
        sentences = []
        for field, code, message in faults:
            codes.setdefault(field, code)
            sentences.append(f"{field}: {message}" if field else message)
        return cls(status, " ".join(sentences[:10]), code=codes.pop("", ""), fields=codes)

    def response(self) -> HttpResponse:
        body = self.body.model_dump(exclude_defaults=True)
        return JsonResponse(body, status=self.status, headers=self.headers)


def respond(request: HttpRequest, error: Any) -> HttpResponse:
    response = _problem(request, error).response()
    if response.status_code >= 500:  # or Django would log it, without its cause
        log_response(
            "A request failed", response=response, request=request, exception=error, logger=logger
        )
    return response


def _problem(request: HttpRequest, error: BaseException) -> Problem:
    match error:
        case Problem():
            return error
        case ValidationError():
            return _refusal(error, {})
        case ninja.errors.ValidationError():
            return Problem.listing(422, map(_schema_fault, error.errors))
        case ninja.errors.HttpError(__cause__=Exception() as cause):  # from the parser
            return _problem(request, cause)
        case ninja.errors.HttpError():
            return Problem(error.status_code, error.message)
        case ObjectDoesNotExist() | Http404():
            return Problem(404, "Your company has no such record.")
        case PermissionDenied():
            return Problem(403, str(error))
        case SuspiciousOperation():
            return Problem(400, str(error))
        case IntegrityError():  # foreign keys are checked at commit, after our own checks
            logger.warning("A request clashed", exc_info=error, extra={"request": request})
            return Problem(409)
    return unavailable(kind) if (kind := trouble.kind_of(error)) else Problem(500)


def unavailable(kind: str) -> Problem:
    return Problem(503, _TROUBLES[kind], code=kind)


def _schema_fault(fault: dict[str, Any]) -> tuple[str, str, str]:
    source, *path = fault["loc"]
    if source == "body":
        path = path[1:]  # the first step is the view's parameter
        if not path and fault["type"] != "value_error":
            return "", "invalid_json", "The body must be a JSON object."
    elif len(path) > 1:
        path = path[-1:]
    message = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return ".".join(map(str, path)), _PYDANTIC_CODES.get(fault["type"], "invalid"), message


def _refusal(error: ValidationError, names: dict[str, str]) -> Problem:
    names = names | {NON_FIELD_ERRORS: ""}
    faults = (
        (names.get(field, field), fault.code or "invalid", " ".join(fault.messages))
        for field, faults in error.update_error_dict({}).items()
        for fault in faults
    )
    return Problem.listing(409 if isinstance(error, Conflict) else 422, faults)


@contextmanager
def api_names(model: type[Model], **renamed: str) -> Iterator[None]:
    """A service refuses `stage`; the client sent `stage_id`."""
    try:
        yield
    except ValidationError as error:
        raise _refusal(error, {f.name: f.attname for f in model._meta.fields} | renamed) from error


class ErrorShapeMiddleware(MiddlewareMixin):
    """For the failures that no endpoint sees, such as an unknown path or method."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if (
            request.path_info.startswith(PREFIX)
            and response.status_code >= 400
            and "json" not in response.get("Content-Type", "")
        ):
            allow = {"Allow": response["Allow"]} if "Allow" in response else None
            return Problem(response.status_code, headers=allow).response()
        return response
