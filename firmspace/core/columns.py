"""Columns that many models have."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.core.validators import DecimalValidator
from django.db import models

from firmspace.core.money import MOST_DECIMALS, USUAL_DECIMALS, rounded, with_decimals
from firmspace.core.scoping import CompanyOwned

if TYPE_CHECKING:
    from firmspace.companies.models import User


WHOLE_DIGITS = 12


class MoneyField(models.DecimalField):
    """An amount, rounded to the `decimals` of its record.

    Whatever the currency, it is held with two decimals, and with a third only if it needs one.
    So an amount has one spelling in changes and events, and approvals' fingerprints cover those.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        options.setdefault("max_digits", WHOLE_DIGITS + MOST_DECIMALS)
        options.setdefault("decimal_places", MOST_DECIMALS)
        super().__init__(*args, **options)

    def from_db_value(self, value: Decimal | None, *_context: Any) -> Decimal | None:
        return None if value is None else with_decimals(value)

    def clean(self, value: Any, model_instance: Any) -> Decimal:
        decimals = model_instance.decimals if model_instance else MOST_DECIMALS
        amount, taken = self.to_python(value), max(decimals, USUAL_DECIMALS)
        DecimalValidator(WHOLE_DIGITS + taken, taken)(amount)
        amount = with_decimals(rounded(amount, decimals))
        self.run_validators(amount)
        return amount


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
