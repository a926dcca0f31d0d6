"""Turning a rule, or a sequence of rules, into a workflow. Start at `planning`."""
