"""Columns that many models have."""

from typing import TYPE_CHECKING, Any

from django.db import models

from firmspace.core.scoping import CompanyOwned

if TYPE_CHECKING:
    from firmspace.companies.models import User


class WithoutCompanyIndex(CompanyOwned):
    """For a table that declares the indexes it needs, since each further one slows its writes."""

    company = models.ForeignKey(
        "companies.Company", models.CASCADE, related_name="+", db_index=False
    )

    class Meta:
        abstract = True


def optional_user(label: Any = None, **options: Any) -> "models.ForeignKey[Any, User | None]":
    """Becomes empty when the person's account is deleted."""
    options = {"null": True, "blank": True, "related_name": "+", **options}
    return models.ForeignKey("companies.User", models.SET_NULL, verbose_name=label, **options)
