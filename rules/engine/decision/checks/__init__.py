"""Whether a job is still wanted. Nothing here makes a query, so the simulations ask it too."""
