"""Events and facts as they were, read from the stored changes."""
