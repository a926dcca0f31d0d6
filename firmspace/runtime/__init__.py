"""What keeps an installation going: the server, the workers, periodic tasks and the daily run."""
