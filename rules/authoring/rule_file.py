"""Reads a file of rules, as far as that can be done without knowing the company."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pydantic
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.api.schemas import Shape
from firmspace.core.text import one_line
from firmspace.core.validation import check_storable
from rules.authoring.copying import CONTENT
from rules.authoring.exporting import FORMAT, WORKFLOW_CONTENT, key_in_file
from rules.authoring.service import MAX_RULES
from rules.models import Rule

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024

_TYPES = {"stage": str | None, "params": dict[str, Any], "trigger_params": dict[str, Any]}
Entry: Any = Shape(Rule, _TYPES).input("FiledRule", [*map(key_in_file, CONTENT), "mode"], [], [])
_TREE = {"steps": list[Any], "exit_when": list[Any] | None}
WorkflowEntry: Any = Shape(Rule, _TYPES | _TREE).input(
    "FiledWorkflow", [*map(key_in_file, WORKFLOW_CONTENT), "mode", *_TREE], ["exit_when"], []
)


class RuleFile(pydantic.BaseModel, extra="forbid"):
    format: int
    custom_fields: dict[str, str] = {}
    rules: list[Entry] = []
    workflows: list[WorkflowEntry] = []


def read(content: bytes) -> RuleFile:
    if len(content) > MAX_BYTES:
        message = _("A file of rules can be %(limit)d MB at most.")
        raise ValidationError(message, "too_large", {"limit": MAX_MEGABYTES})
    data = _parsed(content)
    is_file = isinstance(data, dict) and "format" in data
    lists = [data[name] for name in ("rules", "workflows") if name in data] if is_file else []
    if not (lists and all(isinstance(each, list) for each in lists)):
        message = _(
            "This is no file of rules: it needs a “format” and a list of “rules” or “workflows”."
        )
        raise ValidationError(message, "invalid_file")
    if data["format"] not in (FORMAT, str(FORMAT)):
        message = _("The file has the format %(found)s, and this Firmspace reads format %(known)d.")
        words = {"found": one_line(json.dumps(data["format"]), 20), "known": FORMAT}
        raise ValidationError(message, "unknown_format", words)
    if not 0 < sum(map(len, lists)) <= MAX_RULES:
        message = _("A file must hold between 1 and %(limit)d rules.")
        raise ValidationError(message, "invalid_file", {"limit": MAX_RULES})
    try:
        return RuleFile.model_validate(data)
    except pydantic.ValidationError as error:
        raise ValidationError(list(_faults(error))) from None


def _parsed(content: bytes) -> Any:
    try:
        # Given bytes, `json` tells UTF-8, UTF-16 and UTF-32 apart, with or without a BOM.
        data = json.loads(content, object_pairs_hook=_without_repeats)
        check_storable(data)
    except UnicodeDecodeError:
        message = _("The file is not Unicode text. Save it as UTF-8.")
        raise ValidationError(message, "invalid_encoding") from None
    except json.JSONDecodeError as error:
        message = _("The file is not valid JSON. See line %(line)d, column %(column)d.")
        place = {"line": error.lineno, "column": error.colno}
        raise ValidationError(message, "invalid_json", place) from None
    except (RecursionError, ValueError):
        message = _("The file is nested too deeply, or holds a number that is too long.")
        raise ValidationError(message, "invalid_json") from None
    return data


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would let the last one win, and so drop a rule's conditions without a word."""
    for key, count in Counter(key for key, _value in pairs).items():
        if count > 1:
            message = _("“%(key)s” is given twice in one place.")
            raise ValidationError(message, "invalid_json", {"key": one_line(key, 100)})
    return dict(pairs)


def _faults(error: pydantic.ValidationError) -> Iterator[ValidationError]:
    known = {"missing": _("“%(key)s” is missing."), "extra_forbidden": _("“%(key)s” is unknown.")}
    for fault in error.errors()[:100]:
        match fault["loc"]:
            case ("rules", int(index), *path):
                place = _("Rule %(number)d:") % {"number": index + 1}
            case ("workflows", int(index), *path):
                place = _("Workflow %(number)d:") % {"number": index + 1}
            case (*path,):
                place = ""
        message = known.get(fault["type"], _("“%(key)s” cannot have this value."))
        key = one_line(str(path[0]), 100) if path else "rules"
        yield ValidationError(f"{place} {message % {'key': key}}".strip(), "invalid_file")
