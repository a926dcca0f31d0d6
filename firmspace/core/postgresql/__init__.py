"""Django's backend for PostgreSQL, made fit for a pooler such as PgBouncer."""
