"""The values by which a stored run has chosen a branch, in words."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from firmspace.companies.models import Company
from firmspace.crm.models import CustomField
from rules.engine.decision.checks.findings import Compared
from rules.language.conditions import clauses, shown_value
from rules.language.fields import field_at
from rules.models import Rule
from rules.simulation.predictions import in_words


def values_in_words(output: Mapping[str, Any], then: Rule | None, company: Company) -> list[str]:
    """With the step as it was `then`, in the reader's language; or else as they were stored."""
    seen = [
        Compared(v["condition"], v["found"], holds=v["holds"]) for v in output.get("values", ())
    ]
    asked = (
        [condition for clause in clauses(then.conditions) for condition in clause] if then else []
    )
    if len(asked) == len(seen):
        definitions = CustomField.objects.of(company)  # read once a custom field is named
        seen = [
            replace(
                one,
                label=its.as_label(definitions),
                worded=partial(shown_value, field_at(its.field), its.op),
            )
            for one, its in zip(seen, asked, strict=True)
        ]
    return [in_words(compared, company) for compared in seen]
