"""The crew is forked from a process that has imported this, and has done nothing else.

Importing takes far longer than a sweep, and would leave a run little time for anything else.
"""

import django
from django.core.management import load_command_class
from django.urls import get_resolver

django.setup()
get_resolver().check()
for command in ("sweep", "serve", "rqworker", "rqcron"):
    load_command_class("firmspace.site", command)
