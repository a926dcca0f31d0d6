"""Rows that belong to one company, and queries that fail unless they name it."""

from collections.abc import Callable, Collection
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeVar

from django.db import models
from django.db.models.base import ModelState

if TYPE_CHECKING:
    from firmspace.companies.models import Company

M = TypeVar("M", bound=models.Model)


class ScopeError(RuntimeError):
    """A query ran without saying whose rows it wants."""


class _NoCompany(models.Expression):
    """A condition that cannot be compiled. Django may build unscoped queries, but not run them."""

    output_field = models.BooleanField()

    def as_sql(self, compiler: Any, connection: Any) -> NoReturn:
        name = compiler.query.model.__name__
        raise ScopeError(f"Use {name}.objects.of(company), or {name}.across_companies.")


class ScopedManager(models.Manager[M]):
    def get_queryset(self) -> models.QuerySet[M]:
        rows = super().get_queryset()
        # A related manager, such as deal.tasks, is scoped by the row that it starts from.
        return rows if hasattr(self, "instance") else rows.filter(_NoCompany())

    def of(self, company: "Company | int") -> models.QuerySet[M]:
        return super().get_queryset().filter(company=company)

    def of_one_or_all(self, only: "Company | None") -> models.QuerySet[M]:
        """For background work, which crosses companies unless it is given one."""
        return self.of(only) if only else super().get_queryset()


class CompanyOwned(models.Model):
    company = models.ForeignKey("companies.Company", models.CASCADE, related_name="+")

    objects: ClassVar[ScopedManager[Self]] = ScopedManager()
    across_companies: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:
        return build_without_init(cls, zip(field_names, values, strict=True), db)

    @classmethod
    def new(cls, **columns: Any) -> Self:
        """An unsaved row. It takes `company_id` and not `company`, and so for every relation."""
        fixed, made = _defaults(cls)
        if unknown := columns.keys() - fixed.keys():
            raise TypeError(f"{cls.__name__} has no column {unknown.pop()}.")
        fresh = {name: make() for name, make in made.items() if name not in columns}
        return build_without_init(cls, fixed | fresh | columns)


def build_without_init(model: type[M], values: Any, db: str | None = None) -> M:
    """Spares a descriptor call for each value, and two signals that nothing listens to."""
    row = model.__new__(model)
    vars(row).update(values, _state=ModelState())
    row._state.adding, row._state.db = db is None, db
    return row


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Callable[[], Any]]]:
    fields = model._meta.fields
    made = {f.attname: f.default for f in fields if f.has_default() and callable(f.default)}
    return {field.attname: field.get_default() for field in fields}, made
