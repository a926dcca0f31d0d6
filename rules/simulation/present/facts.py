"""Today's records and connections, as the world in which the work ahead is simulated."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from datetime import datetime
from functools import cached_property

from django.utils.translation import gettext as _

from firmspace.companies.models import Company, Operation
from firmspace.core import formats
from firmspace.crm.describe import customer_data
from firmspace.crm.models import Contact, Deal, Stage
from firmspace.events.models import Event
from firmspace.outbound.models import Dependency
from rules.actions import ALL_ACTIONS, OUTSIDE
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Verdict
from rules.engine.decision import answers, approval
from rules.engine.decision.silence import Readings, rests_on_silence
from rules.engine.enqueue.jobs import new_job
from rules.engine.queue import holds
from rules.engine.queue.due import is_in_house
from rules.engine.queue.lanes import may_send
from rules.models import Job, Mode, Review, Rule, Status
from rules.simulation.present.mail_log import MailLog
from rules.simulation.present.rounds import Lists
from rules.simulation.world import RuleStep, World


class Present(World):
    def __init__(
        self,
        facts: Facts,
        company: Company,
        now: datetime,
        listed: Mapping[Rule, Sequence[Event]] | None = None,
    ) -> None:
        """The facts suppose that nothing is stopped. The `company` is as it really is.

        The digests of the rules in `listed` are drawn from the records of those events.
        """
        super().__init__(facts, now)
        self._company, self._mail = company, MailLog(company, now)
        self._listed, self._lists = listed or {}, Lists(self._candidates)

    def at(self, moment: datetime, event: Event) -> Facts:
        for rule in self._listed:
            self._lists.show(rule, event, self.facts, moment)
        return self.facts

    def timer_event(self, step: RuleStep) -> Event | None:
        """It tells of the deal and the customer as the earlier jobs will have left them."""
        if not self._lists.is_wanted(step.rule, step.event, self.facts):
            return None
        event = copy(step.event)
        if deal := self.facts.get(Deal, event.deal_id):
            event.stage_id, event.data = deal.stage_id, event.data | self.facts.described(deal)
        event.data = event.data | customer_data(self.facts.get(Contact, event.contact_id))
        return event

    def judge(self, step: RuleStep, verdict: Verdict, at: datetime) -> tuple[Verdict, str]:
        job = step.job or new_job(step.rule, step.event, self._company)
        if isinstance(verdict, Proposal):
            action, has_answered = ALL_ACTIONS[job.rule.action], self._mail.has_answered
            verdict = answers.answered_today(job, action, verdict, at, has_answered) or verdict
        waits_for = self._stoppage(job, at) or self._approval(job, verdict, at)
        if isinstance(verdict, Proposal) and verdict.capped and not waits_for:
            self._mail.add(job, verdict.everyone, at)
        return verdict, waits_for

    def awaited_reading(self, step: RuleStep, situation: Situation, verdict: Verdict) -> str:
        """A mailbox that works is read in moments, so only a job that is held already says so."""
        if not rests_on_silence(situation, verdict):
            return ""
        if cursors := self._readings.unreadable(situation):
            return holds.reason_to_wait(cursors)
        return self._held.get(step.job.pk, "") if step.job else ""

    @cached_property
    def _readings(self) -> Readings:
        return Readings([self._company.pk])

    @cached_property
    def _held(self) -> dict[int, str]:
        return holds.reasons_by_job(self._company)

    def show_deals_of(self, contact_id: int, moment: datetime) -> None:
        for deal in self._deals_by_contact.pop(contact_id, ()):
            self.facts.records["deal"].setdefault(deal.pk, deal)

    @cached_property
    def _deals_by_contact(self) -> dict[int | None, list[Deal]]:
        """The open ones, of all contacts that a step can find."""
        rows = Deal.objects.of(self._company).filter(stage__kind=Stage.Kind.OPEN)
        found = defaultdict(list)
        for deal in rows.filter(contact__in=list(self.facts.records["contact"])):
            found[deal.contact_id].append(deal)
        return found

    def _candidates(self, rule: Rule, at: datetime) -> Iterator[Situation]:
        return (Situation(rule, event, self.facts, at) for event in self._listed[rule])

    def _stoppage(self, job: Job, at: datetime) -> str:
        rule = job.rule
        if rule.mode == Mode.PAUSED:
            return _("Waits, because its rule is paused.")
        if self._company.operation == Operation.STOPPED:
            return _("Waits, because all rules are stopped.")
        if is_in_house(rule):
            return ""
        if not may_send(self._company):
            return _("Waits, because nothing may be sent at present.")
        action = OUTSIDE.get(rule.action)  # we do not call an external worker
        connection = action.connection_for(rule, self.facts, job.deal_id) if action else None
        dependency = self._dependencies.get(connection.dependency_id) if connection else None
        if dependency and dependency.state in Dependency.NOT_WORKING:
            return _("Waits until %(name)s works again.") % {"name": connection}
        if dependency and dependency.rests_until and at < dependency.rests_until:
            time = formats.moment(dependency.rests_until, formats.as_read(self._company))
            rest = _("Waits until %(time)s, because %(name)s takes nothing before then.")
            return rest % {"name": connection, "time": time}
        return ""

    def _approval(self, job: Job, verdict: Verdict, at: datetime) -> str:
        if job.status == Status.WAITING_FOR_REVIEW:
            return _("Waits for an approval in the inbox.")
        if not isinstance(verdict, Proposal):
            return ""
        action = ALL_ACTIONS[job.rule.action]
        reason = approval.reason_to_ask(job, action, verdict, at, count=self._mail.count)
        if reason is None or (reason == Review.Reason.SPOT_CHECK and not job.pk):  # not drawn yet
            return ""
        why = reason.told(job.run_id is not None)
        return _("Will wait for an approval. %(reason)s") % {"reason": why}

    @cached_property
    def _dependencies(self) -> dict[int, Dependency]:
        return Dependency.objects.of(self._company).in_bulk()
