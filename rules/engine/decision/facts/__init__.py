"""Reads from the database all that deciding may look at."""
