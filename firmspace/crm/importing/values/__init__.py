"""A cell's value, however it is spelt."""
