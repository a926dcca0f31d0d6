import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.servers.programs import find_program, free_port, is_listening, wait_until

CONFIGURATION = """
[databases]
* = host={HOST} port={PORT}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = transaction
server_reset_query_always = 1
"""


class PgBouncer:
    """Pools transactions in front of one of Django's databases.

    It wipes the session after each, as if the next had gone to another connection.
    """

    def __init__(self, database):
        self.program, self.database, self.port = find_program("pgbouncer"), database, free_port()
        self.url = "postgres://{USER}@127.0.0.1:{port}/{NAME}".format(**database, port=self.port)

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="firmspace-pgbouncer-"))
        (self.folder / "ini").write_text(CONFIGURATION.format(**self.database, port=self.port))
        (self.folder / "users").write_text('"{USER}" ""\n'.format(**self.database))
        user = "nobody" if os.geteuid() == 0 else None  # PgBouncer refuses to run as root
        if user:
            shutil.chown(self.folder, user)
        self.process = subprocess.Popen([self.program, "-q", "ini"], cwd=self.folder, user=user)
        wait_until(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, "PgBouncer has not started"
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)
