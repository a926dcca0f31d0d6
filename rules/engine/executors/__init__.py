"""Takes claimed jobs through their decision, and carries it out."""
