"""What a condition can ask about: the placeholders, two questions, and the users' own names."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.utils.functional import Promise
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.core.numbers import page_language
from firmspace.crm.models import CustomField, Task
from rules.language.placeholders import PLACEHOLDERS, Placeholder

NOT_REPLIED, UNPAID = "customer.not_replied", "document.unpaid"


@dataclass(frozen=True, slots=True)
class Field(Placeholder):
    kind: str = ""  # a key of `firmspace.crm.kinds.READERS`; if empty, the values tell
    choices: tuple[str, ...] = ()
    names: tuple[Promise | str, ...] = ()  # of the choices, if those are codes

    @property
    def in_a_sentence(self) -> str:
        """Within a sentence, an English label loses its capital and needs "the"."""
        label = str(self.label)
        if page_language() != "en" or self.label == self.path:
            return label
        label = label[0].lower() + label[1:]
        return label if label.startswith(("the ", "your ")) else f"the {label}"

    def name_of(self, choice: str) -> str:
        return str(dict(zip(self.choices, self.names, strict=False)).get(choice, choice))

    def choice_named(self, name: str) -> str:
        named = (c for c in self.choices if self.name_of(c).casefold() == name.casefold())
        return next(named, name) if self.names else name


QUESTIONS = {
    NOT_REPLIED: Field(NOT_REPLIED, _("The customer has not replied since"), "boolean"),
    UNPAID: Field(UNPAID, _("The invoice is still unpaid"), "boolean"),
}
BUILT_IN = {p.path: Field(p.path, p.label, p.kind) for p in PLACEHOLDERS} | QUESTIONS
BUILT_IN["task.kind"] = replace(
    BUILT_IN["task.kind"], kind="choice", choices=(*Task.Kind.values,), names=(*Task.Kind.labels,)
)


def field_at(path: str, definitions: Iterable[CustomField] = ()) -> Field:
    if path in BUILT_IN:
        return BUILT_IN[path]
    group, is_custom, name = path.partition(".custom.")
    if not is_custom or group not in ("deal", "customer"):  # a sender's data may have the key too
        return Field(path, path)
    label = gettext("Deal's “%(name)s”") if group == "deal" else gettext("Customer's “%(name)s”")
    for defined in definitions:
        if defined.path == path:
            return Field(path, label % {"name": defined}, defined.kind, tuple(defined.choices))
    return Field(path, label % {"name": name})
