import time
from typing import Any

from django.core.management import CommandParser
from django_rq.management.commands import rqcron
from redis import RedisError

from firmspace.site.management.base import require_redis

PAUSE = 2  # seconds between tries while Redis is away


class Command(rqcron.Command):
    help = "Tick the workers once a second. Needs REDIS_URL."
    requires_system_checks = ()  # they would load every page and the API

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("config_path", nargs="?", default="firmspace.runtime.workers.schedule")
        parser.add_argument("--logging-level", "-l", choices=["INFO", "WARNING"], default="WARNING")

    def handle(self, *args: Any, **options: Any) -> None:
        require_redis()
        while True:
            try:
                return super().handle(*args, **options)
            except RedisError as error:
                self.stderr.write(f"Redis is away, trying again: {error}")
                time.sleep(PAUSE)
