"""Triggers for what comes in through one of the company's forms or hooks."""
