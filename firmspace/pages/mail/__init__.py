"""E-mails, a member's own mailbox, and the suppressed addresses."""
