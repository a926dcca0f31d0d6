from dataclasses import asdict
from typing import Any

from firmspace.monitoring.doctor import examine
from firmspace.site.management.base import FirmspaceCommand, Report


class Command(FirmspaceCommand):
    help = "Check the installation, and say how to mend what is wrong."
    needs_schema = False

    def run(self, **options: Any) -> Report:
        lines, checks = [], {}
        for name, findings in examine().items():
            is_fine = all(finding.level == "note" for finding in findings)
            checks[name] = {"ok": is_fine, "findings": [asdict(finding) for finding in findings]}
            label = name.replace("_", " ")
            lines += [f"{f.level:<9}{label}: {f.message} {f.remedy}" for f in findings]
            lines += [] if findings else [f"{'ok':<9}{label}"]
        failed = ", ".join(name for name, check in checks.items() if not check["ok"])
        failure = failed and f"These checks found a problem: {failed}."
        return Report("\n".join(lines), {"ok": not failed, "checks": checks}, failure)
