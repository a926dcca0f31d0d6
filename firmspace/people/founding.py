from typing import Any

from django.db import transaction

from firmspace.billing.services import set_up_billing
from firmspace.companies.models import Company, Member, Role, User
from firmspace.core.actor import Actor
from firmspace.crm.services import create_default_pipeline
from rules.engine.enqueue.mail_rule import create_mail_rule


@transaction.atomic
def found_company(owner: User, **values: Any) -> Company:
    """A new company with its owner and the usual stages."""
    company = Company(**{"is_new": True} | values)
    company.full_clean()
    company.save()
    Member.objects.create(company=company, user=owner, role=Role.OWNER)
    create_default_pipeline(Actor(company, owner))
    set_up_billing(company)
    create_mail_rule(company)
    return company
