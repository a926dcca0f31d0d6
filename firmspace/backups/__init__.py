"""Backups, in one format for both databases."""
