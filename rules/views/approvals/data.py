"""What a proposal was made from, in the reader's words and formats."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from django.template.defaultfilters import yesno
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core import formats
from firmspace.crm.models import CustomField
from rules.language.fields import field_at
from rules.language.watched import CHANGE
from rules.models import Review
from rules.models.timer import ROUND
from rules.triggers.base import REQUEST

_ENGINES_OWN = (f"{REQUEST}.", f"{ROUND}.", f"{CHANGE}.ids", "after.")


def worded_data(review: Review, company: Company) -> Iterator[tuple[object, object]]:
    """Each value with its label."""
    definitions, reader = CustomField.objects.of(company), formats.as_read(company)
    changed = field_at(review.data.get(f"{CHANGE}.field", ""), definitions)
    for path, value in sorted(review.data.items()):
        if path.startswith(_ENGINES_OWN):
            continue
        field = field_at(path, definitions)
        is_a_side = path in (f"{CHANGE}.before", f"{CHANGE}.after")
        # Without the definitions: a custom field may have been given another type since.
        kind = field_at(changed.path if is_a_side else path).kind
        if path == f"{CHANGE}.field":
            yield _("Which field"), changed.label
        elif kind == "money":
            yield field.label, formats.money(Decimal(value), reader)
        elif kind == "date":
            yield field.label, formats.day(date.fromisoformat(value), reader)
        elif isinstance(value, bool):
            yield field.label, yesno(value)
        else:
            yield field.label, field.name_of(str(value))
