"""Conditions, values and lists as rows of a form, so that nobody has to type JSON."""
