"""Triggers for what happens to a deal, a contact, a task, a document or a mail."""
