"""A company to test with. It writes through the services, as the product does."""

from firmspace.companies.models import Member, Role, User
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal, Stage, Task
from firmspace.crm.services import contacts, deals
from firmspace.people.founding import found_company
from journal.models import Line
from rules.authoring.service import rules
from rules.models import Job, Rule

PASSWORD = "correct horse battery"


class Firm:
    def __init__(self, slug, **values):
        self.owner = User.objects.create_user(f"owner@{slug}.example", PASSWORD, f"{slug} owner")
        self.company = found_company(self.owner, name=slug.title(), slug=slug, **values)
        self.actor = Actor(self.company, self.owner)
        self.lead, self.offer, self.negotiation, self.won, self.lost = self.all(Stage)

    def all(self, model):
        rows = model.objects.of(self.company).order_by("pk")
        return rows.filter(built_in=False) if model is Rule else rows

    def member(self, name, role=Role.MEMBER):
        user = User.objects.create_user(f"{name}@{self.company.slug}.example", PASSWORD, name)
        Member.objects.create(company=self.company, user=user, role=role)
        return user

    def contact(self, name="Sample Customer", **values):
        return contacts.create(self.actor, name=name, **values)

    def deal(self, title="Roof", stage=None, **values):
        return deals.create(self.actor, title=title, stage=stage or self.lead, **values)

    def deals(self, count, stage=None):
        """“Deal 0”, “Deal 1” and so on, in one write."""
        drafts = (Deal(title=f"Deal {n}", stage=stage or self.lead) for n in range(count))
        return deals.create_all([(self.actor, draft) for draft in drafts])

    def move(self, deal, stage):
        return deals.update(self.actor, deal, stage=stage)

    def rule(self, **values):
        """By default: an hour after a deal enters Offer, create a task."""
        trigger = values.setdefault("trigger", "deal.stage_entered")
        defaults = {
            "name": "Follow up",
            "stage": self.offer if trigger == "deal.stage_entered" else None,
            "delay": "1h",
            "action": "create_task",
            "message": "Follow up on {{ deal.title }}",
        }
        return rules.create(self.actor, **defaults | values)

    def edit(self, rule, **values):
        return rules.update(self.actor, rule, **values)

    def tasks(self):
        return list(self.all(Task).values_list("title", flat=True))

    def jobs(self):
        return list(self.all(Job).values_list("status", flat=True))

    def journal(self):
        """(status, code) of each line, oldest first."""
        return list(self.all(Line).values_list("status", "code"))
