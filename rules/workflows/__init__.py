"""A workflow is a rule whose job starts a run. Each step is a rule too, and each visit a job."""
