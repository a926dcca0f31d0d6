from collections.abc import Iterable, Sequence

from django.db.models import Model
from django.utils.translation import gettext as _

from firmspace.events import catalogue
from firmspace.events.models import Event
from rules.actions.situation import Situation
from rules.actions.verdicts import Skip
from rules.models import Job
from rules.triggers.base import Trigger, first_type


class MessageBounced(Trigger):
    def records_for(self, events: Sequence[Event]) -> Iterable[Model]:
        ids = {_sending_job(event) for event in events} - {None}
        return Job.across_companies.filter(pk__in=ids).select_related("event")

    def still_holds(self, situation: Situation) -> Skip | None:
        """Else telling a colleague whose mailbox is full would go round for ever."""
        job = situation.facts.get(Job, _sending_job(situation.event))
        if job and first_type(job.event) == self.name:
            return Skip("bounce_loop", _("This e-mail was itself about one that did not arrive."))
        return None


def _sending_job(event: Event) -> int | None:
    job_id: int | None = event.data.get("bounce", {}).get("job_id")
    return job_id


MESSAGE_BOUNCED = MessageBounced.of(catalogue.MESSAGE_BOUNCED)
