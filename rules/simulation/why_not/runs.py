"""Why a stored run has not come to a step: it has ended, gone another way, or begun too early."""

from collections import Counter
from collections.abc import Mapping, Sequence

from django.utils.translation import gettext as _

from firmspace.crm.models import Deal
from firmspace.web.retelling import retold
from rules.models import Job, Rule, Run, RunStatus
from rules.models.rule import BRANCH
from rules.simulation.why_not.answers import WITH_A_JOB, Answer, Versions, answer_to, versions_of
from rules.simulation.workflows.choices import values_in_words
from rules.workflows.tree import ELSE, THEN, Step, by_key
from rules.workflows.wording import Wording, branch_label

RUNS = 5  # of each workflow, the latest whose steps are explained


def add_runs(
    deal: Deal,
    workflows: Sequence[Rule],
    answers: Mapping[int, Sequence[Answer]],
    versions: Mapping[int, Versions],
) -> None:
    """A start that has led to a run is told by that run, and each of its jobs gets an answer."""
    starts = {(w.pk, a.event.pk): a for w in workflows for a in answers[w.pk] if a.job}
    rows = Run.objects.of(deal.company).filter(event__in={pk for _workflow, pk in starts})
    wording, stories, counts = Wording(deal.company), {}, Counter[int]()
    for run in rows.order_by("-pk"):
        if start := starts.get((run.workflow_id, run.event_id)):
            story = Story(run, versions[run.workflow_id], wording)
            run.event, run.workflow = start.event, story.last_version
            start.run, start.reason, start.values = run, story.state(), story.never_seen()
            counts[run.workflow_id] += 1
            if counts[run.workflow_id] <= RUNS:
                stories[run.pk] = start, story
    jobs = Job.objects.of(deal.company).filter(run__in=stories).select_related("event")
    jobs = jobs.order_by("pk").prefetch_related(*WITH_A_JOB)
    of_steps = versions_of(deal, {job.rule_id for job in jobs})
    for job in jobs:
        (start, story), key = stories[job.run_id or 0], job.rule.step_key
        job.run = start.run
        step = answer_to(job.event, job, of_steps[job.rule_id])
        step.values = story.choice_at(key, step.rule)
        if job.rule.action == BRANCH and step.values:  # they say it, in the reader's language
            step.reason = ""
        start.steps.append((story.title(key), step))


class Story:
    def __init__(self, run: Run, versions: Versions, wording: Wording) -> None:
        """The workflow's `versions` come latest first."""
        self._run, self._wording = run, wording
        today = versions[0][1]
        begun = next((rule for _at, rule in versions if rule.version == run.version), today)
        then = (rule for at, rule in versions if run.ended_at is None or at <= run.ended_at)
        self.last_version = next(then, begun)  # the one whose stage and exit conditions it met
        self._tree, self._today = (by_key(w.steps) for w in (begun, today))

    def title(self, key: str) -> str:
        step = self._today.get(key) or self._tree.get(key)
        return self._wording.caption(step) if step else key

    def state(self) -> str:
        sentences: dict[str, str] = {
            RunStatus.RUNNING: _("A run began, and is under way."),
            RunStatus.FINISHED: _("A run began, and is finished."),
            RunStatus.STOPPED: _("A run began, and stopped. %(reason)s"),
            RunStatus.BLOCKED: _("A run began, and needs a person. %(reason)s"),
            RunStatus.FAILED: _("A run began, and ended as failed. %(reason)s"),
        }
        return sentences[self._run.status] % {"reason": retold(self._run.reason)}

    def never_seen(self) -> list[str]:
        added = [key for key in self._today if key not in self._tree]
        message = _("Added after this run began, and so not part of it: %(steps)s.")
        return [message % {"steps": self._titles(added)}] if added else []

    def choice_at(self, key: str, then: Rule | None) -> list[str]:
        """Of a step that has chosen a branch: the values that it saw, and the steps left out."""
        output, step = self._run.outputs.get(key, {}), self._tree.get(key)
        if step is None or output.get("branch") not in (THEN, ELSE) or "action" in step:
            return []
        other = ELSE if output["branch"] == THEN else THEN
        return values_in_words(output, then, self._wording.company) + self._left_out(step, other)

    def _left_out(self, step: Step, branch: str) -> list[str]:
        keys = list(by_key(step.get(branch, ())))
        words = {"branch": branch_label(step, branch), "steps": self._titles(keys)}
        return [_("The branch “%(branch)s” was not taken: %(steps)s.") % words] if keys else []

    def _titles(self, keys: Sequence[str]) -> str:
        return "; ".join(map(self.title, keys))
