from django.utils.translation import gettext_lazy as _

from firmspace.companies.team import colleagues
from firmspace.crm.models import Notification
from firmspace.crm.services import notifications
from rules.actions.base import LocalAction, Proposals
from rules.actions.params import Params, Reference
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal


class NotifyParams(Params):
    user_id = Reference(colleagues, "unknown_user", _("the deal's owner"), label=_("Whom"))


class Notify(LocalAction):
    name = "notify"
    phrase = _("notify a colleague")
    phrase_with = _("notify %(user_id)s")
    message_label = _("Text of the notification")
    params = NotifyParams
    editable = ("text",)
    will = _("Notify {target}: “{text}”")
    did = _("Notified {target}: “{text}”")

    def prepare(self, situation: Situation) -> Proposal:
        chosen = situation.rule.params.get("user_id")
        user = situation.facts.team.first_of(chosen, situation.deal_owner_id)
        link = situation.deal.get_absolute_url() if situation.deal else ""
        return Proposal(situation.text(), str(user), values={"user_id": user.pk, "link": link})

    def apply(self, work: Proposals) -> None:
        notifications.create_all([(a, Notification.new(body=p.text, **p.values)) for a, p in work])
