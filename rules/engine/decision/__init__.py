"""What should become of a job that is due. Nothing here writes."""
