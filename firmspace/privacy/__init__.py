"""Exports and erases what is held about one contact."""
