"""What a condition can ask about: the placeholders, two questions, and the users' own names."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.crm.models import CustomField
from rules.language.placeholders import PLACEHOLDERS, Placeholder

NOT_REPLIED, UNPAID = "customer.not_replied", "document.unpaid"


@dataclass(frozen=True, slots=True)
class Field(Placeholder):
    kind: str = ""  # a key of `firmspace.crm.kinds.READERS`; if empty, the values tell
    choices: tuple[str, ...] = ()


QUESTIONS = {
    NOT_REPLIED: Field(NOT_REPLIED, _("The customer has not replied since"), "boolean"),
    UNPAID: Field(UNPAID, _("The invoice is still unpaid"), "boolean"),
}
BUILT_IN = {p.path: Field(p.path, p.label, p.kind) for p in PLACEHOLDERS} | QUESTIONS


def field_at(path: str, definitions: Iterable[CustomField] = ()) -> Field:
    if path in BUILT_IN:
        return BUILT_IN[path]
    group, is_custom, name = path.partition(".custom.")
    if not is_custom:
        return Field(path, path)
    label = gettext("Deal's “%(name)s”") if group == "deal" else gettext("Customer's “%(name)s”")
    for defined in definitions:
        if defined.path == path:
            return Field(path, label % {"name": defined}, defined.kind, tuple(defined.choices))
    return Field(path, label % {"name": name})
