"""Documents and the price list."""
