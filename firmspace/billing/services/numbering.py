from collections import defaultdict
from collections.abc import Sequence

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext as _

from firmspace.billing.models import Document, NumberRange
from firmspace.core.validation import conflict

_LOOK_AHEAD = 100


def assign_numbers(drafts: Sequence[Document]) -> None:
    """Number those that have none. The range stays locked, so a rollback leaves no gap."""
    alike = defaultdict(list)
    for draft in drafts:
        alike[draft.company_id, draft.kind].append(draft)
    for (company_id, kind), group in sorted(alike.items()):
        # Those that bring a number wait here too, or they could take one that is being given out.
        numbers = NumberRange.objects.of(company_id).select_for_update(no_key=True).get(kind=kind)
        brought = {draft.number for draft in group}
        waiting = [draft for draft in reversed(group) if not draft.number]
        if waiting and not numbers.confirmed:
            message = _(
                "The data was restored from a backup. No document gets a number until the "
                "company's owner has confirmed the next ones."
            )
            raise conflict(NON_FIELD_ERRORS, message, "numbers_unconfirmed")
        while waiting:
            first = numbers.next_number
            window = [numbers.spelled(first + n) for n in range(len(waiting) + _LOOK_AHEAD)]
            used = Document.objects.of(company_id).filter(kind=kind, number__in=window)
            taken = brought | set(used.values_list("number", flat=True))
            for number in window:
                if waiting:
                    numbers.next_number += 1
                    if number not in taken:
                        waiting.pop().number = number
        numbers.save(update_fields=["next_number"])
