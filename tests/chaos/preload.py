"""The crew is forked from a process that has imported this, and has done nothing else.

Importing takes far longer than a sweep, and would leave a run little time for anything else.
"""

import gc

import authlib.oauth2.client  # noqa: F401
import django
from django.core.management import load_command_class
from django.urls import get_resolver

django.setup()
get_resolver().check()
for command in ("sweep", "serve", "rqworker", "rqcron"):
    load_command_class("firmspace.site", command)
gc.freeze()  # or each collection would copy the pages that the forks share
