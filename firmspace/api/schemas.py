"""Schemas check types and names. Values are the services' business, and are only described."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal

from django.db import models
from pydantic import (
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    StrictBool,
    WithJsonSchema,
    create_model,
    model_validator,
)

from firmspace.core.columns import MoneyField
from firmspace.core.money import decimals_of, with_decimals
from firmspace.core.validation import MAX_ID

Types = Mapping[str, Any]


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def _iso_day(value: Any) -> Any:
    """Pydantic alone would also read a number, as seconds since 1970."""
    if isinstance(value, date) or re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        return value
    raise ValueError("Write a date as YYYY-MM-DD")


def _in_currency(amount: Decimal, info: SerializationInfo) -> Decimal:
    """Only a reply has a context. What was sent goes to the service as it is."""
    if not info.context:
        return amount
    return with_decimals(amount, decimals_of(info.context["request"].company.currency))


Integer = Annotated[int, BeforeValidator(_no_boolean)]
Percent = Annotated[int, Field(ge=0, le=100), BeforeValidator(_no_boolean)]
Day = Annotated[date, BeforeValidator(_iso_day)]
Amount = Annotated[Decimal, WithJsonSchema({"type": "string", "examples": ["1200.50"]})]
Money = Annotated[Amount, PlainSerializer(_in_currency, return_type=Amount)]

_TYPES: dict[type[models.Field], Any] = {
    models.BooleanField: StrictBool,
    models.CharField: str,
    models.TextField: str,
    models.DateField: Day,
    models.DateTimeField: datetime,
    models.TimeField: time,
    models.DecimalField: Amount,
    MoneyField: Money,
    models.FloatField: float,
    models.ForeignKey: Integer,
    models.IntegerField: Integer,
}


class Input(BaseModel):
    """Refuses unknown names, but lets a client send back what it has read."""

    model_config = ConfigDict(extra="forbid")
    read_only: ClassVar[Collection[str]] = ()

    @model_validator(mode="before")
    @classmethod
    def _without_read_only(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if name not in cls.read_only}
        return data

    def sent(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Shape:
    """Derives schemas from a model's fields, named as in the database: `stage_id`.

    `event.trace_id` reads a related row's field. `types` gives the type of what is no field of
    the model, or overrides a field's.
    """

    def __init__(self, model: type[models.Model], types: Types | None = None) -> None:
        self.model, self.types = model, types or {}

    def output(self, title: str, names: Iterable[str]) -> type[Output]:
        fields: dict[str, Any] = {
            _last(name): (self._type(name), Field(validation_alias=AliasPath(*name.split("."))))
            for name in names
        }
        return create_model(title, __base__=Output, **fields)

    def input(
        self, title: str, names: Iterable[str], optional: Collection[str], read_only: Iterable[str]
    ) -> type[Input]:
        fields: dict[str, Any] = {}
        for name in names:
            kind, field = self._type(name), self.field(name)
            if field and field.blank:
                kind = kind | None  # the service stores null as the empty value
            required = not (name in optional or (field and (field.blank or field.has_default())))
            # A factory keeps a default out of the description: what is not sent is not set.
            fields[name] = kind, Field() if required else Field(default_factory=lambda: None)
        schema = create_model(title, __base__=Input, **fields)
        schema.read_only = {_last(name) for name in read_only}
        return schema

    def filter_type(self, name: str) -> Any:
        """In a query string, everything arrives as text."""
        kind, field = self._plain_type(name), self.field(name)
        if kind is str and field and field.choices:
            return Literal[*_choices(field)]  # a mistyped status must not look like an empty list
        if kind is Integer:
            return Annotated[int, Field(ge=0, le=MAX_ID)]
        return bool if kind is StrictBool else kind

    def field(self, name: str) -> models.Field | None:
        model, field = self.model, None
        for step in name.split("."):
            model = field.related_model if field else model  # type: ignore[assignment]
            field = next((f for f in model._meta.fields if step in (f.name, f.attname)), None)
        return field

    def _plain_type(self, name: str) -> Any:
        if name in self.types:
            return self.types[name]
        field = self.field(name)
        if field is None:
            raise LookupError(f"{self.model.__name__} has no field {name}; give it a type.")
        if isinstance(field, models.JSONField):
            containers: dict[type, Any] = {dict: dict[str, Any], list: list[Any]}
            return containers.get(type(field.get_default()), Any)
        return next(_TYPES[base] for base in type(field).__mro__ if base in _TYPES)

    def _type(self, name: str) -> Any:
        kind, field = self._plain_type(name), self.field(name)
        if field is None:
            return kind
        if field.choices:
            kind = Annotated[kind, Field(json_schema_extra={"enum": _choices(field)})]
        elif kind is str and field.max_length:
            kind = Annotated[kind, Field(json_schema_extra={"maxLength": field.max_length})]
        return kind | None if field.null else kind


def _choices(field: models.Field) -> list[Any]:
    return [value for value, _ in field.flatchoices] + [""] * field.blank


def _last(name: str) -> str:
    return name.rpartition(".")[2]
