"""Why the rules did or did not act on one deal. Start at `accounts`."""
