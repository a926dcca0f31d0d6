"""Triggers that fire at some distance from a record's date. Start at `timer`."""
