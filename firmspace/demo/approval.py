"""A rule in review mode, and an e-mail of it that waits in the inbox."""

from firmspace.companies.models import Company
from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.crm.models import Contact, Stage
from firmspace.crm.services import deals
from rules.authoring.service import rules
from rules.engine.sweep import drain


def hold_a_mail(company: Company) -> None:
    """The company must have its mailbox by now."""
    actor = Actor(company, Team.of(company).owner)
    lead = Stage.objects.of(company).get(name="Lead")
    rules.create(
        actor,
        name="Thank for an enquiry",
        trigger="deal.stage_entered",
        stage=lead,
        mode="review",
        action="send_email",
        message="Hello,\n\nthank you for asking about “{{ deal.title }}”."
        " You will hear from us within {{ constants.reply_time }}.",
        params={"subject": "Your enquiry: {{ deal.title }}"},
    )
    customer = Contact.objects.of(company).earliest("pk")
    deals.create(actor, title="Chimney flashing", stage=lead, contact=customer, amount=2_300)
    drain(company)
