"""Taking back what jobs did, by their stored changes. No action needs code of its own for it."""
