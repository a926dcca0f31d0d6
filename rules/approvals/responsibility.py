"""An open approval always lies with someone who may answer it."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from firmspace.companies.models import User
from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.core.locks import paced_transaction
from firmspace.crm.services import notifications
from rules.models import Review, Rule


def pass_on_stranded(reviews: QuerySet[Review]) -> None:
    """Give those whose person lacks the role to whoever would get them if they were opened now.

    Roles and rules change, and a leaver's successor may be anyone. If all is well, this only reads.
    """
    waiting = reviews.filter(status=Review.Status.OPEN).order_by()
    holdings = list(waiting.values_list("job__rule", "owner").distinct())
    rules = Rule.across_companies.select_related("company").in_bulk({pk for pk, _o in holdings})
    teams = Team.across_companies({rule.company_id for rule in rules.values()})
    for rule_id, holder_id in holdings:
        rule = rules[rule_id]
        able = teams[rule.company_id].first_with(rule.review_role, holder_id, rule.owner_id)
        if able.pk != holder_id:
            _pass_on(rule, holder_id, able)


@paced_transaction()
def _pass_on(rule: Rule, holder_id: int, heir: User) -> None:
    held = Review.objects.of(rule.company).filter(
        status=Review.Status.OPEN, job__rule=rule, owner=holder_id
    )
    stranded = held.select_for_update(no_key=True, skip_locked=True, of=["self"])
    if held.filter(pk__in=list(stranded.values_list("pk", flat=True))).update(owner=heir):
        with rule.company.locale():
            body = _("Approvals for “%(rule)s” have passed to you, as a colleague lacks the role.")
        body %= {"rule": rule}
        notifications.create(Actor(rule.company), user=heir, body=body, link="/inbox/")
