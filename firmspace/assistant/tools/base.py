from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, TypeVar

import pydantic
from django.core.exceptions import ValidationError
from django.utils.functional import Promise
from django.utils.translation import gettext as _

from firmspace.assistant.refusals import Mistake, Refused
from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.scoping import CompanyOwned
from firmspace.core.text import one_line, sentence
from firmspace.core.validation import MAX_ID, check_storable

M = TypeVar("M", bound=CompanyOwned)


def _an_id(value: Any) -> Any:
    """Models do quote their numbers. But `true` is not the record 1."""
    if isinstance(value, bool):
        raise ValueError("not an id")
    return value


Id = Annotated[int, pydantic.BeforeValidator(_an_id)]
# Checked here and not in the schema, of which some servers make a grammar as long as the limit.
Text = Annotated[
    str, pydantic.Field(max_length=10_000), pydantic.WithJsonSchema({"type": "string"})
]


class Arguments(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", str_strip_whitespace=True, str_min_length=1)


@dataclass(frozen=True, slots=True)
class ChosenWrite:
    """What the model has chosen. Its arguments fit the tool's schema."""

    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Draft:
    """Exactly what a write would do to the records as they are now, as plain data."""

    text: str = ""
    target: str = ""
    subject: str = ""
    values: dict[str, Any] = field(default_factory=dict)


class Tool:
    name: ClassVar[str]
    label: ClassVar[Promise | str]  # for people
    description: ClassVar[str]  # for the model
    arguments: ClassVar[type[Arguments]]

    def declaration(self) -> dict[str, Any]:
        schema = self.arguments.model_json_schema()
        function = {"name": self.name, "description": self.description, "parameters": schema}
        return {"type": "function", "function": function}

    def checked(self, arguments: Mapping[str, Any]) -> Any:
        try:
            checked = self.arguments.model_validate(arguments)
            check_storable(checked.model_dump())
        except pydantic.ValidationError as error:
            faults = "; ".join(f"{''.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        except ValidationError as error:
            faults = " ".join(error.messages)
        else:
            return checked
        message = _("The arguments of %(tool)s are wrong: %(faults)s")
        message %= {"tool": self.name, "faults": one_line(faults, 200)}
        raise Mistake("invalid_arguments", message)


class ReadTool(Tool, ABC):
    @abstractmethod
    def read(self, company: Company, arguments: Any) -> Mapping[str, Any]: ...


class WriteTool(Tool, ABC):
    # One line each, with a draft's {text}, {target} and {subject}.
    will: ClassVar[Promise | str]
    did: ClassVar[Promise | str]
    editable: ClassVar[tuple[str, ...]] = ()  # the fields of a draft that an approver may rewrite
    is_mail: ClassVar[bool] = False

    @abstractmethod
    def draft(self, actor: Actor, arguments: Any) -> Draft:
        """Look the records up and say what would be done, or raise `Refused`. Writes nothing."""

    @abstractmethod
    def apply(self, actor: Actor, draft: Draft) -> None:
        """Through the ordinary services, in the transaction in which it was drafted."""

    def choose(self, actor: Actor, arguments: Mapping[str, Any]) -> ChosenWrite:
        """Raises `Mistake` for what the model could put right."""
        checked = self.checked(arguments)
        try:
            self.draft(actor, checked)
        except Mistake:
            raise
        except Refused:
            pass  # told of an opt-out, a model may well pick another recipient
        return ChosenWrite(self.name, checked.model_dump())

    def plan(self, draft: Draft) -> str:
        return sentence(self.will, draft.text, draft.target, draft.subject)

    def report(self, draft: Draft) -> str:
        return sentence(self.did, draft.text, draft.target, draft.subject)


def find(model: type[M], company: Company, pk: int) -> M:
    """Another company's record is no different from one that never was."""
    if 0 < pk <= MAX_ID and (record := model.objects.of(company).filter(pk=pk).first()):
        return record
    message = _("Your company has no %(kind)s with the id %(id)s.")
    details = {"kind": model._meta.verbose_name, "id": one_line(str(pk), 20)}
    raise Mistake("record_deleted", message % details)
