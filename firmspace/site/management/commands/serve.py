from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from firmspace.runtime import server
from firmspace.site.management.base import FirmspaceCommand


class Command(FirmspaceCommand):
    help = "Serve the pages and the API, and run jobs as they fall due."
    migrates = True
    reports = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default=server.LOOPBACK, help="default: %(default)s")
        parser.add_argument(
            "--port", type=int, default=server.PORT, help="default: %(default)s; 0 takes a free one"
        )

    def run(self, **options: Any) -> None:
        listener = server.listen(options["host"], options["port"])
        host, port = listener.getsockname()[:2]
        greeting = f"Firmspace is at {settings.PUBLIC_URL}/ (listening on {host}, port {port})."
        server.serve(listener, self.stdout, greeting)
