"""What a process loads before it has work. Each library costs every start time and memory."""

import subprocess
import sys

from django.core.management import load_command_class

FOR_FILES = {"drafthorse", "openpyxl", "PIL", "pypdf", "pypdfium2", "reportlab"}


def test_the_libraries_for_files_are_loaded_only_when_they_are_needed():
    code = "import sys, django; django.setup();"
    code += "import firmspace.site.urls, firmspace.runtime.periodic, rules.engine.sweep;"
    code += "print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(run.stdout.split())

    assert "firmspace.billing.letters" in loaded
    assert not FOR_FILES & loaded


def test_the_workers_skip_the_checks_that_would_load_every_page():
    for name in ("rqworker", "rqcron", "sweep"):
        assert not load_command_class("firmspace.site", name).requires_system_checks
