"""Which jobs can start, who holds them, and every change of their status."""
