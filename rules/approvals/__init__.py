"""What happens to an approval while its job waits: answers, reminders, expiry, becoming moot."""
