"""Where a column's values go, if its heading alone does not settle that."""
