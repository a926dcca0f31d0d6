"""A deal arrives somewhere. It can leave, and arrive again."""

from django.utils.translation import gettext as _

from firmspace.crm.models import Stage
from firmspace.events import catalogue
from rules.actions.situation import Situation
from rules.actions.verdicts import Skip
from rules.triggers.base import Trigger, happened_again

CLOSING_KINDS = {catalogue.DEAL_WON.name: Stage.Kind.WON, catalogue.DEAL_LOST.name: Stage.Kind.LOST}
ARRIVALS = {catalogue.STAGE_ENTERED.name, *CLOSING_KINDS}


class StageEntered(Trigger):
    """A rule's stage is checked whatever its trigger, so this has nothing to add."""

    is_reversible = True


class DealClosed(Trigger):
    needs = (Stage,)
    is_reversible = True

    def still_holds(self, situation: Situation) -> Skip | None:
        if deal := situation.deal:
            stage = situation.facts.get(Stage, deal.stage_id)
            if not stage or stage.kind != CLOSING_KINDS[self.name] or happened_again(situation):
                return Skip("no_longer_true", _("The deal's outcome has changed since."))
        return None


STAGE_ENTERED = StageEntered.of(catalogue.STAGE_ENTERED)
DEAL_WON, DEAL_LOST = DealClosed.of(catalogue.DEAL_WON), DealClosed.of(catalogue.DEAL_LOST)
