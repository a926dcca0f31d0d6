from copy import copy
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from firmspace.companies.models import Company
from firmspace.companies.models.company import check_review_timers
from firmspace.companies.team import colleagues
from firmspace.companies.working_time import check_working_time
from firmspace.core.actor import Actor
from firmspace.core.validation import check_values, unknown_reference

# With `actor`, `before` and `after`, inside the transaction. The history lives a layer higher.
configured = Signal()


@transaction.atomic
def configure(actor: Actor, **values: Any) -> Company:
    """Change the named settings of the actor's company, and leave the others as they are now."""
    company = Company.objects.select_for_update(no_key=True).get(pk=actor.company.pk)
    before = copy(company)
    for name, value in values.items():
        setattr(company, name, value)
    names = (field.attname for field in company._meta.fields)
    changed = [name for name in names if getattr(company, name) != getattr(before, name)]
    check_values(company, changed)
    check_review_timers(company)
    check_working_time(company)
    people = {None, *colleagues(company).values_list("pk", flat=True)}
    for field in company._meta.fields:
        is_new_reference = field.is_relation and field.attname in changed
        if is_new_reference and getattr(company, field.attname) not in people:
            raise unknown_reference(field.name)
    company.save(update_fields=changed)
    if changed:
        configured.send(Company, actor=actor, before=before, after=company)
    return company
