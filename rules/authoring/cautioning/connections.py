"""Under a read-only connection, a live rule changes only our copies."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from firmspace.connectors.mapping import MODELS
from firmspace.connectors.models import CrmConnection
from rules.actions import ALL_ACTIONS
from rules.actions.local.add_note import AddNote
from rules.actions.outside.ai import AI
from rules.models import Mode, Rule


def found(rule: Rule, parts: list[Rule]) -> Iterator[tuple[str, str]]:
    """Each caution's code and message. `parts` are the rule and its steps."""
    if not any(map(_writes_records, parts)) or rule.mode in (Mode.OFF, Mode.SHADOW):
        return
    if (connection := CrmConnection.of(rule.company)) and not connection.write:
        message = _(
            "The connection to %(crm)s is read-only, so what this writes is only in Firmspace."
            " Use shadow mode to try it, or let the connection write."
        )
        yield "read_only_crm", message % {"crm": connection}


def _writes_records(rule: Rule) -> bool:
    subjects = {event.partition(".")[0] for event in ALL_ACTIONS[rule.action].causes}
    return rule.action in (AddNote.name, AI.name) or not subjects.isdisjoint(MODELS)
