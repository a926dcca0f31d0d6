"""Rules and jobs in the admin."""

from . import dependants, job, rule

__all__ = ["dependants", "job", "rule"]
