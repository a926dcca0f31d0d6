"""Which placeholders a trigger fills."""

from collections.abc import Iterable
from difflib import get_close_matches

from rules.language.placeholders import PLACEHOLDERS, Placeholder
from rules.triggers import trigger_named
from rules.triggers.timetable.trigger import DIGEST

_ALWAYS = ("company", "constants", "variables")
# Under these, the names are the users' own.
_OPEN = ("deal.custom.", "customer.custom.", "constants.", "variables.", "data.", "steps.")


def _groups_of(trigger: str) -> tuple[str, ...]:
    return *(DIGEST if trigger == DIGEST.name else trigger_named(trigger)).groups, *_ALWAYS


def placeholders_for(trigger: str) -> list[Placeholder]:
    groups = _groups_of(trigger)
    return [placeholder for placeholder in PLACEHOLDERS if placeholder.group in groups]


def unknown_placeholders(
    paths: Iterable[str], trigger: str, *, hints: bool = True
) -> dict[str, str | None]:
    """The paths that this trigger never fills, each with the one that was probably meant."""
    groups = _groups_of(trigger)
    known = [placeholder.path for placeholder in placeholders_for(trigger)]
    open_ended = tuple(prefix for prefix in _OPEN if prefix.partition(".")[0] in groups)
    return {
        path: next(iter(get_close_matches(path, known, 1, 0.7)), None) if hints else None
        for path in paths
        if path not in known and path not in groups and not path.startswith(open_ended)
    }
