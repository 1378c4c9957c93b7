"""Throwaway servers on loopback, for the benchmarks and the tests."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "s3cret:p@ss/word"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_programs():
    """The folder of initdb and pg_ctl, if there is one. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def pgbouncer_program():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, folder):
        self.port = free_port()
        self._folder = folder
        self._user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        self._databases = 0
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
        self._call("initdb", "--no-sync", "-U", "hpo", "-E", "UTF8", "-A", "scram-sha-256", "--pwfile", "password")

    def _call(self, program, *arguments):
        command = [postgres_programs() / program, "-D", "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)

    def start(self):
        self._call("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def stop(self):
        """As a crash would: with no goodbye to clients, and recovery at the next start."""
        self._call("pg_ctl", "stop", "-m", "immediate")

    def new_database(self):
        """Its URL, which takes the password from HPO_PASSWORD."""
        import psycopg

        self._databases += 1
        with psycopg.connect(self._url("postgres"), password=PASSWORD, autocommit=True) as connection:
            connection.execute(f"create database hpo{self._databases}")
        return self._url(f"hpo{self._databases}").replace("hpo@", "hpo:${HPO_PASSWORD}@")

    @contextmanager
    def pgbouncer(self, sessions):
        """The port of a PgBouncer in transaction mode, whose clients share that many sessions of this server."""
        port = free_port()
        (self._folder / "users").write_text(f'"hpo" "{PASSWORD}"\n')
        (self._folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = {sessions}\n"
        )
        with subprocess.Popen(
            [pgbouncer_program(), "-q", "pgbouncer.ini"], user=self._user, cwd=self._folder
        ) as pooler:
            try:
                while not _is_listening(port):
                    if pooler.poll() is not None:
                        raise RuntimeError("PgBouncer did not start.")
                    time.sleep(0.02)
                yield port
            finally:
                pooler.kill()

    def dump(self, url):
        command = [postgres_programs() / "pg_dump", self._url(url.rpartition("/")[2])]
        return subprocess.check_output(command, env=os.environ | {"PGPASSWORD": PASSWORD}, text=True)

    def _url(self, database):
        return f"postgresql://hpo@127.0.0.1:{self.port}/{database}"


@contextmanager
def postgres():
    os.environ["HPO_PASSWORD"] = PASSWORD
    with tempfile.TemporaryDirectory(prefix="hpo-postgres-") as folder:
        server = Postgres(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()
