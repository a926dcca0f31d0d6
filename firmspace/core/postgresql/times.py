from datetime import UTC, datetime

from psycopg.abc import Buffer
from psycopg.adapt import Loader


class TimeLoader(Loader):
    """Django's own takes each time apart with a regular expression, several times for each job."""

    timezone = UTC  # Django looks here, and uses its own loader for any other zone

    def load(self, data: Buffer) -> datetime:
        return datetime.fromisoformat(str(data, "ascii")).astimezone(UTC)
