"""Records what became of a job: its attempt, its status, its journal line, an incident."""
