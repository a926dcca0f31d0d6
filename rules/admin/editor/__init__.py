"""The rule form, and what it shows while one types."""
