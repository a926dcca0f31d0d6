"""Numbers as people type them: in the language of the page, and never by a guess.

A browser reads its own number input in the browser's language, and drops what does not fit. So
these are text inputs, and only the server reads them.
"""

import re
from decimal import Decimal
from typing import Any

from babel.numbers import NumberFormatError, get_decimal_symbol, get_group_symbol, parse_decimal
from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import DecimalValidator
from django.utils.translation import get_language, gettext as _

from firmspace.core.money import decimals_of, with_decimals

_DIGITS = re.compile(r"-?[0-9.,]{1,25}")  # Babel would also take “NaN”, “1e5” and “1_000”
_PLUS = re.compile(r"^\+(?!-)")
_ONE_SIGN = re.compile(r"(-?[0-9]+)[.,]([0-9]+)")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NOT_WHOLE = forms.IntegerField.default_error_messages["invalid"]


def read_number(text: str, language: str, places: int | None = None) -> Decimal:
    """In German “1.500” is 1500, and “1.50” is refused with both of its readings.

    So is “1,500”, if the number may have fewer `places` after its decimal sign than three.
    """
    typed = _PLUS.sub("", get_group_symbol(language).join(text.split()))
    if (number := _strictly(typed, language)) is None:
        if parts := _ONE_SIGN.fullmatch(text.strip()):
            raise _ambiguous(parts, language, places)
        message = _("“%(text)s” is not a number. Write one such as %(example)s.")
        words = {"text": text.strip(), "example": written(Decimal("1234.5"), language)}
        raise ValidationError(_NOT_WHOLE if places == 0 else message, "invalid", words)
    if places is None or _places(number) <= places:
        return number
    if _MAYBE_THOUSANDS.fullmatch(typed) and (parts := _ONE_SIGN.fullmatch(typed)):
        raise _ambiguous(parts, language, places)
    if places == 0 and _places(number.normalize()):
        raise ValidationError(_NOT_WHOLE, "invalid")
    DecimalValidator(None, places)(number.normalize())
    return round(number, places)


def looks_like_number(text: str) -> bool:
    return bool(_DIGITS.fullmatch(_PLUS.sub("", "".join(text.split()))))


def written(number: Decimal | int, language: str) -> str:
    """As `read_number` reads it back. Without groups, which could be taken for decimals."""
    return format(Decimal(number), "f").replace(".", get_decimal_symbol(language))


def page_language() -> str:
    return get_language()[:2]


def _strictly(typed: str, language: str) -> Decimal | None:
    try:
        return parse_decimal(typed, language, strict=True) if _DIGITS.fullmatch(typed) else None
    except NumberFormatError:
        return None


def _places(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))


def _ambiguous(parts: re.Match[str], language: str, places: int | None) -> ValidationError:
    small, large = Decimal(f"{parts[1]}.{parts[2]}"), Decimal(parts[1] + parts[2])
    if places is not None and _places(small) > places:
        small = small.normalize()
    readings = {"small": written(small, language), "large": written(large, language)}
    message = _("“%(text)s” could mean %(small)s or %(large)s. Write the one that you mean.")
    return ValidationError(message, "ambiguous", readings | {"text": parts[0]})


class NumberField(forms.Field):
    """Gives a Decimal, or an int if `places` is 0 and it is no amount in a `currency`.

    numbers.js shows what is understood while the person types.
    """

    widget = forms.TextInput

    def __init__(self, *, places: int | None = None, currency: str = "", **options: Any) -> None:
        self.places, self.currency = places, currency
        self.is_whole = places == 0 and not currency
        super().__init__(**options)

    @classmethod
    def replacing(cls, field: forms.IntegerField, **options: Any) -> "NumberField":
        """Django's field for integers, or that for decimals, which extends it."""
        kept = ("label", "help_text", "required", "disabled", "initial", "validators")
        places = field.decimal_places if isinstance(field, forms.DecimalField) else 0
        widget = field.widget
        if isinstance(widget, forms.NumberInput):
            limits = ("min", "max", "step")
            widget = forms.TextInput({k: v for k, v in widget.attrs.items() if k not in limits})
        options.setdefault("places", places)
        return cls(widget=widget, **{name: getattr(field, name) for name in kept}, **options)

    @classmethod
    def for_amount(cls, field: Any, currency: str, shown: Any = None) -> "NumberField":
        """An amount that is `shown` with more decimals than its currency has must pass too."""
        places = decimals_of(currency)
        if isinstance(shown, Decimal):
            places = _places(with_decimals(shown, places))
        return cls.replacing(field, currency=currency, places=places)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        attrs = {"data-number": "" if self.places is None else self.places, "autocomplete": "off"}
        if self.currency:
            attrs["data-currency"] = self.currency
        # A phone's keypad for decimals has no minus, and only the phone's own decimal sign.
        return attrs | ({"inputmode": "numeric"} if self.is_whole else {})

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, Decimal) and self.currency:
            value = with_decimals(value, decimals_of(self.currency))
        return written(value, page_language()) if isinstance(value, Decimal) else value

    def to_python(self, value: Any) -> Decimal | int | None:
        if not (text := "" if value is None else str(value).strip()):
            return None
        number = read_number(text, page_language(), self.places)
        return int(number) if self.is_whole else number
