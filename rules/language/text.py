"""Fills in a message. The result is plain text; each destination does its own escaping."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _
from jinja2 import ChainableUndefined, Template, Undefined, UndefinedError, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from firmspace.companies.models import Company
from firmspace.core import formats
from firmspace.core.money import decimals_of, with_decimals
from firmspace.core.text import storable
from rules.language.fields import BUILT_IN
from rules.language.placeholders import ASSUMED, OUTPUTS, STAND_IN, BilledAmount
from rules.language.syntax import MAX_LENGTH, parse
from rules.language.work import STEP, Cap, TextFailed as TextFailed, size_of, spend

MAX_RENDERED = 100_000
_PER_CHARACTER = 50  # the work for each of a message's own, which may have to be compiled
_COMPANY = "(company)"  # for the filters; no message can spell this name
_ESCAPE = "(escape)"
_COMPARED = "(compared)"
_PLACEHOLDER = re.compile(r"""(\{\{(?:[\w\s.,|()]|"[^"\\]*"|'[^'\\]*')*\}\})""")
_NEWLINE = re.compile(r"\r\n?")  # as Jinja does


class OutputMissing(TextFailed):
    code = "missing_output"

    def __init__(self, path: str) -> None:
        message = _("An earlier step has not provided “%(path)s”.")
        super().__init__(message % {"path": path})


class _Missing(ChainableUndefined):
    """Prints as nothing, equals empty text, and is neither more nor less than anything."""

    def __eq__(self, other: object) -> bool:
        return other is None or isinstance(other, _Missing) or other == ""

    def __hash__(self) -> int:
        return hash("")

    def _never(self, other: object) -> bool:
        return False

    __lt__ = __le__ = __gt__ = __ge__ = _never  # type: ignore[assignment]


class _MissingOutput(_Missing):
    """Of an earlier step. It can be asked about, and given a default, but is never printed."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path


class _StandIn(str):
    """For an assumed output, and for any part of it. It is neither more nor less than anything."""

    __lt__ = __le__ = __gt__ = __ge__ = _Missing._never


class _Outputs(dict):
    """The outputs of a workflow's steps, or a part of them. It knows its own path."""

    def __init__(self, path: str, values: dict | list) -> None:
        spend(len(values))
        super().__init__(values if isinstance(values, dict) else enumerate(values))
        self.path, self.whole = path, values

    def part(self, name: Any) -> Any:
        path, value = f"{self.path}.{name}", self.get(name)
        if value is None:
            is_assumed = self.path.count(".") == 1 and ASSUMED in self  # not within a reply
            return _StandIn(STAND_IN) if is_assumed else _MissingOutput(path)
        return _Outputs(path, value) if isinstance(value, dict | list) else value


class _DataOnly(SandboxedEnvironment):
    """Looks up keys and never attributes, so `deal.title` is no method and null is missing."""

    def getitem(self, obj: Any, argument: Any) -> Any:
        value = None
        if type(obj) is _Outputs:
            return obj.part(argument)
        if type(obj) is _StandIn:
            return obj
        if type(obj) is _MissingOutput:
            return _MissingOutput(f"{obj.path}.{argument}")
        if isinstance(obj, dict):
            value = obj.get(argument)
        elif isinstance(obj, list) and isinstance(argument, int) and argument < len(obj):
            value = obj[argument]
        return _Missing() if value is None else value

    getattr = getitem  # type: ignore[assignment]


def _insist_on_output(value: Any) -> None:
    if type(value) in (_MissingOutput, _Outputs):
        raise OutputMissing(value.path)


class _Choice(str):
    """Compares as its code, and prints as its name."""

    name: str

    def __str__(self) -> str:
        return self.name


def _choice(path: str, code: str, company: Company) -> _Choice:
    choice = _Choice(code)
    with company.locale():
        choice.name = BUILT_IN[path].name_of(code)
    return choice


def _scope(values: Mapping[str, Any], company: Company) -> dict[str, Any]:
    scope = {**values, _COMPANY: company}
    if OUTPUTS in scope:
        scope[OUTPUTS] = _Outputs(OUTPUTS, scope[OUTPUTS])
    if kind := scope.get("task", {}).get("kind"):
        scope["task"] = scope["task"] | {"kind": _choice("task.kind", kind, company)}
    return scope


def _printed(value: Any) -> str:
    _insist_on_output(value)
    text = "" if value is None or isinstance(value, (dict, list)) else str(value)
    spend(STEP + len(text))
    return text


@pass_context  # or Jinja would apply it to constants as it compiles, and count that only once
def _compared(context: Context, value: Any) -> Any:
    spend(STEP + size_of(value))
    return value


@pass_context
def _output(context: Context, value: Any) -> str:
    """Only amounts are decimals here."""
    if isinstance(value, Decimal):
        currency = value.currency if isinstance(value, BilledAmount) else context[_COMPANY].currency
        value = with_decimals(value, decimals_of(currency))
    return str(context.get(_ESCAPE, str)(_printed(value)))


@pass_context
def _default(context: Context, value: Any, fallback: Any = "", if_false: Any = False) -> Any:
    is_empty = type(value) in (_MissingOutput, _Outputs) or _printed(value) == ""
    return fallback if is_empty or (if_false and not value) else value


def _cased(change: Callable[[str], str]) -> Callable[[Context, Any], str]:
    return pass_context(lambda context, value: change(_printed(value)))


@pass_context
def _date(context: Context, value: Any, width: str = "medium") -> str:
    company: Company = context[_COMPANY]
    try:
        moment = datetime.fromisoformat(_printed(value))
        day = company.day_of(moment) if moment.tzinfo else moment.date()
    except (ValueError, OverflowError):
        return _printed(value)
    return formats.day(day, company, width)


@pass_context
def _money(context: Context, value: Any) -> str:
    if isinstance(value, BilledAmount):
        return formats.money(value, context[_COMPANY], exact=True, currency=value.currency)
    try:
        amount = Decimal(_printed(value))
        if abs(amount) < 10**20:
            return formats.money(amount, context[_COMPANY])
    except ArithmeticError:
        pass
    return _printed(value)


_environment = _DataOnly(undefined=_Missing, finalize=_output)
_environment.globals = {}
_environment.filters = {
    "default": _default,
    "upper": _cased(str.upper),
    "lower": _cased(str.lower),
    "title": _cased(str.title),
    "date": _date,
    "money": _money,
    _COMPARED: _compared,
}


def _template(tree: nodes.Template) -> Template:
    """Python compares by itself, so each side first passes a filter that counts it."""
    for node in [*tree.find_all(nodes.Compare), *tree.find_all(nodes.Operand)]:
        assert isinstance(node, nodes.Compare | nodes.Operand)
        node.expr = nodes.Filter(node.expr, _COMPARED, [], [], None, None, lineno=1)
    tree.set_environment(_environment)
    return _environment.from_string(tree)


@lru_cache(maxsize=2000)
def _compiled(source: str) -> Template:
    return _template(parse(source))


@lru_cache(maxsize=2000)
def _pieces(source: str) -> list[str | Template]:
    """Compiling takes longer than the rest of a job, and each company has messages of its own.

    Their placeholders are the same few. So a message of only words and placeholders is taken
    apart, and each placeholder compiled once for all.
    """
    pieces = _PLACEHOLDER.split(source)
    if len(source) > MAX_LENGTH or any("{" in words for words in pieces[::2]):
        return [_compiled(source)]
    return [_compiled(p) if n % 2 else _NEWLINE.sub("\n", p) for n, p in enumerate(pieces)]


def _filled(pieces: list[str | Template], context: Context) -> Iterator[str]:
    for piece in pieces:
        yield from [piece] if isinstance(piece, str) else piece.root_render_func(context)


@lru_cache(maxsize=2000)
def _lone(source: str, unformatted: bool) -> Template | None:
    """If the message is one placeholder and nothing else, a template that exports its value."""
    match parse(source.strip()).body:
        case [nodes.Output(nodes=[nodes.Expr() as lone])] if not isinstance(lone, nodes.Literal):
            if unformatted and isinstance(lone, nodes.Filter) and lone.name in ("money", "date"):
                lone = lone.node or lone
            export = nodes.Assign(nodes.Name("result", "store"), lone, lineno=1)
            return _template(nodes.Template([export], lineno=1))
    return None


def evaluate(
    source: str,
    values: Mapping[str, Any],
    company: Company,
    *,
    unformatted: bool = False,
    nested: bool = False,
) -> Any:
    """Like `render`, but a lone placeholder keeps its type: `unformatted`, even with `|money`.

    A list or an object is nothing, unless it may be `nested`.
    """
    if (template := _lone(source, unformatted)) is None:
        return render(source, values, company)
    with _filling(source):
        value = template.make_module(_scope(values, company)).result  # type: ignore[attr-defined]
        spend(size_of(value))
    if nested and isinstance(value, dict | list):
        return value.whole if isinstance(value, _Outputs) else value
    _insist_on_output(value)
    if isinstance(value, Undefined | dict | list):
        return None
    return storable(value).strip() if isinstance(value, str) else value


def render(
    source: str, values: Mapping[str, Any], company: Company, escape: Callable[[str], str] = str
) -> str:
    """`escape` gets what each placeholder prints, and never the message's own words."""
    parts, length = [], 0
    with _filling(source):
        context = Context(_environment, _scope(values, company) | {_ESCAPE: escape}, None, {})
        for part in _filled(_pieces(source), context):
            length += len(part)
            if length > MAX_RENDERED:
                message = _("The text would be longer than %(limit)d characters.")
                raise TextFailed(message % {"limit": MAX_RENDERED})
            parts.append(part)
    return storable("".join(parts)).strip()


@contextmanager
def _filling(source: str) -> Iterator[None]:
    try:
        with Cap():
            spend(_PER_CHARACTER * len(source))
            yield
    except (TypeError, UndefinedError):
        raise TextFailed(_("The text compares values of different kinds.")) from None
