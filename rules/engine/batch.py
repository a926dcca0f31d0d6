"""Local jobs that are decided one after another, and then carried out as a set."""

from collections import defaultdict
from datetime import datetime

from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies
from rules.actions import LOCAL
from rules.actions.base import LocalAction
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Wait
from rules.engine import attempts, holds, transitions, uses
from rules.engine.claim import is_in_house
from rules.engine.decide import decide, foresee
from rules.engine.outcomes import Ending, Outcome
from rules.models import Job, Review, Status


class Batch:
    def __init__(self) -> None:
        self.endings: list[Ending] = []
        self.held: list[Ending] = []
        self._work: dict[LocalAction, list[tuple[Actor, Proposal]]] = defaultdict(list)
        self._questions: list[Review] = []
        self._waits: dict[datetime | None, list[Job]] = defaultdict(list)

    @property
    def postponed(self) -> int:
        return sum(len(jobs) for until, jobs in self._waits.items() if until)

    def add(self, job: Job, situation: Situation) -> None:
        """Decide about a claimed job. Later ones see its effect in the facts."""
        # The rule may have been given an outside action since the job was picked.
        match verdict := decide(situation) if is_in_house(job.rule) else Wait():
            case Wait():
                self._waits[verdict.until].append(job)
            case Proposal() if job.in_doubt:  # its rule used to call out
                self.endings.append((job, Outcome.unknown_since_earlier()))
            case Proposal():
                self._act(job, situation, verdict)
            case _:
                self.endings.append((job, Outcome.of(verdict)))

    def _act(self, job: Job, situation: Situation, proposal: Proposal) -> None:
        action = LOCAL[job.rule.action]
        if reason := holds.reason_to_hold(job, action, proposal, situation.now):
            self._questions.append(holds.question(job, situation, proposal, reason))
            waiting = Outcome(Status.WAITING_FOR_REVIEW, str(reason.label), reason.value)
            self.held.append((job, waiting))
            return
        proposal = holds.as_approved(job, proposal)
        foresee(situation, proposal)
        self._work[action].append((attempts.actor_of(job), proposal))
        self.endings.append((job, Outcome(Status.SUCCEEDED, action.report(proposal))))

    def carry_out(self) -> None:
        """Make the effects, open the reviews, and put back the jobs that have to wait."""
        for action, proposals in self._work.items():
            action.apply(proposals)
        uses.spend(job for job, outcome in self.endings if outcome.status == Status.SUCCEEDED)
        if self._questions:
            # The journal will want the others' locks too: all at once, and so in order.
            lock_companies(job.company_id for job, _ in self.endings + self.held)
            holds.ask(self._questions)
        for until, jobs in self._waits.items():
            transitions.put_back(jobs, until)
