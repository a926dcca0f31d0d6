"""Deals, contacts, tasks and notes, and their import."""
