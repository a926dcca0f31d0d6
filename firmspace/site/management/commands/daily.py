from collections import Counter
from typing import Any

from firmspace.companies.models import Company
from firmspace.runtime.daily.run import Result, carry_out
from firmspace.runtime.daily.steps import STEPS
from firmspace.runtime.models import DailyRun
from firmspace.runtime.periodic import PeriodicTasks
from firmspace.site.management.base import FirmspaceCommand, Report, sigterm_as_exit


class Command(FirmspaceCommand):
    help = "Run the daily steps of every company. It is safe to repeat, also twice at once."

    def run(self, **options: Any) -> Report:
        totals = {step.name: Total() for step in STEPS}
        with sigterm_as_exit():
            for company in Company.objects.order_by("pk"):
                for result in carry_out(DailyRun.objects.create(company=company), STEPS):
                    totals[result["name"]].add(company, result)
            PeriodicTasks().run_due()
        failed = ", ".join(name for name, total in totals.items() if total.failures)
        return Report(
            "\n".join(f"{name}: {total}" for name, total in totals.items()),
            {"steps": {name: total.data() for name, total in totals.items()}},
            failure=f"Not every step succeeded: {failed}." if failed else "",
        )


class Total:
    """One step over all companies."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.failures: dict[str, str] = {}

    def add(self, company: Company, result: Result) -> None:
        self.counts.update(result["counts"])
        if not result["ok"]:
            self.failures[company.slug] = result["message"]

    def data(self) -> dict[str, Any]:
        return {"ok": not self.failures, **self.counts, "failures": self.failures}

    def __str__(self) -> str:
        done = ", ".join(f"{count} {name}" for name, count in self.counts.items() if count)
        failures = (f"\n  failed for {slug}: {why}" for slug, why in self.failures.items())
        return (done or "nothing done") + "".join(failures)
