"""Log lines with ids, and without anyone's text. Loaded before the apps, so it uses no model."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest

from firmspace.core import tracing, trouble

OURS = ("firmspace", "journal", "rules")
IDS = ("trace_id", "company_id", "rule_id", "event_id", "job_id", "attempt", "status_code")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record), default=str)


class PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        head = [fields.pop(name) for name in ("time", "level", "logger", "message")]
        stack = fields.pop("stack", [])
        line = " ".join([*head, *(f"{name}={value}" for name, value in fields.items())])
        return "\n  ".join([line, *stack])


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _message(record),
        "trace_id": tracing.current(),
    }
    if isinstance(request := getattr(record, "request", None), HttpRequest):
        # The pattern and not the path, which may hold a token.
        fields["route"] = request.resolver_match and f"/{request.resolver_match.route}"
        fields["method"], fields["trace_id"] = request.method, tracing.of_request(request)
        fields["company_id"] = getattr(getattr(request, "company", None), "pk", None)
    fields |= {name: getattr(record, name) for name in IDS if hasattr(record, name)}
    if record.exc_info and (error := record.exc_info[1]):
        # Its kind and place, but not its text, which may quote a customer's.
        frames = traceback.extract_tb(error.__traceback__)
        fields["error"], fields["cause"] = type(error).__name__, trouble.cause_of(error)
        fields["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return {name: value for name, value in fields.items() if value or name == "message"}


def _message(record: logging.LogRecord) -> str:
    """Libraries quote paths, addresses and values, so only their wording and numbers are kept."""
    if record.name.partition(".")[0] in OURS:
        return record.getMessage()
    if hasattr(record, "status_code"):
        return "A request failed"
    if record.args and isinstance(record.args, tuple):
        numbers = tuple(arg if isinstance(arg, int | float) else "…" for arg in record.args)
        try:
            return str(record.msg) % numbers
        except (TypeError, ValueError):
            pass
    return f"Reported by {record.funcName} in {record.filename}:{record.lineno}"
