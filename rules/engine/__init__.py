"""From an event to a journal line. docs/architecture.md follows one job, file by file."""
