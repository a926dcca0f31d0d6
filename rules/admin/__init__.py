"""Rules and jobs in the admin."""

from . import dependants, job, rule, workflow
