from django.utils.translation import gettext as _

from firmspace.crm.models import Task
from firmspace.events import catalogue
from rules.actions.situation import Situation
from rules.actions.verdicts import Skip
from rules.triggers.base import Trigger, happened_again


class TaskCompleted(Trigger):
    is_reversible = True

    def still_holds(self, situation: Situation) -> Skip | None:
        task = situation.subject
        if isinstance(task, Task) and (not task.done or happened_again(situation)):
            return Skip("no_longer_true", _("The task has been reopened."))
        return None


TASK_COMPLETED = TaskCompleted.of(catalogue.TASK_COMPLETED)
