"""A file's rows, whatever its format."""
