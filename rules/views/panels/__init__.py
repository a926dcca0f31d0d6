"""What jobs and runs have done, for the pages about documents, forms and hooks."""
