"""Why a stored run has not come to a step: it has ended, gone another way, or begun too early."""

from collections.abc import Sequence
from datetime import datetime

from django.utils.translation import gettext as _

from firmspace.web.retelling import retold
from rules.engine.decision.findings import Compared
from rules.models import Rule, Run, RunStatus
from rules.simulation.predictions import in_words
from rules.workflows.tree import ELSE, THEN, Step, walk
from rules.workflows.wording import Wording, branch_label


class Story:
    def __init__(
        self, run: Run, versions: Sequence[tuple[datetime, Rule]], wording: Wording
    ) -> None:
        """The workflow's `versions` come latest first."""
        self._run, self._wording = run, wording
        today = versions[0][1]
        begun = next((rule for _at, rule in versions if rule.version == run.version), today)
        then = (rule for at, rule in versions if run.ended_at is None or at <= run.ended_at)
        self.last_version = next(then, begun)  # the one whose stage and exit conditions it met
        self._tree, self._today = ({p.key: p.step for p in walk(w.steps)} for w in (begun, today))

    def title(self, key: str) -> str:
        step = self._today.get(key) or self._tree.get(key)
        return self._wording.title(step) if step else key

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

    def choice_at(self, key: str) -> list[str]:
        """Of a step that has chosen a branch: the values that it saw, and the steps left out."""
        output, step = self._run.outputs.get(key, {}), self._tree.get(key)
        if step is None or output.get("branch") not in (THEN, ELSE) or "action" in step:
            return []
        company = self._wording.company
        seen = (
            Compared(v["condition"], v["found"], None, v["holds"]) for v in output.get("values", ())
        )
        other = ELSE if output["branch"] == THEN else THEN
        return [in_words(compared, company) for compared in seen] + self._left_out(step, other)

    def _left_out(self, step: Step, branch: str) -> list[str]:
        keys = [placed.key for placed in walk(step.get(branch, ()))]
        words = {"branch": branch_label(step, branch), "steps": self._titles(keys)}
        return [_("The branch “%(branch)s” was not taken: %(steps)s.") % words] if keys else []

    def _titles(self, keys: Sequence[str]) -> str:
        return ", ".join(_("“%(name)s”") % {"name": self.title(key)} for key in keys)
