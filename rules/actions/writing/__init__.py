"""What the actions that write fields of deals and contacts have in common."""
