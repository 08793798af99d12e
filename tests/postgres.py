"""A PostgreSQL cluster of the tests' own, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psycopg
import pytest

PASSWORD = "hunter2-of-the-database"


def _programs():
    """Debian keeps the server's programs off the PATH."""
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    initdb = shutil.which("initdb", path=os.pathsep.join(folders))
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    return Path(initdb).resolve().parent


def children_of(parent):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{parent}\n" in status.read_text():
                found.append(int(status.parent.name))
    return found


def _signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Postgres:
    """A restart keeps the data and the port."""

    def __init__(self):
        self._programs = _programs()
        # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="turnlog-postgres-"))
        self._numbers = count(1)
        self.running = False
        if self._user:
            shutil.chown(self._folder, self._user)
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run("initdb", "-U", "turnlog", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N")

    def _run(self, program, *arguments):
        # subprocess's own `user` needs a full fork, which gRPC's threads can crash.
        as_user = ("/usr/sbin/runuser", "-u", self._user, "--") if self._user else ()
        done = subprocess.run(
            [*as_user, self._programs / program, "-D", "data", *arguments],
            cwd=self._folder,
            env=os.environ | {"LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def url(self, database="postgres", port=None):
        return f"postgresql://turnlog:{PASSWORD}@127.0.0.1:{port or self.port}/{database}"

    def new_database(self, template="template1"):
        """The URL of a new database, which by default is empty."""
        name = f"test{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        self.running = True
        return self

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "-w", "-m", mode, "stop")
        self.running = False

    def restart(self, mode="immediate"):
        self.stop(mode)
        self.start()

    @contextmanager
    def frozen(self):
        """Its processes are stopped, so connections stay open and nothing answers."""
        leader = int((self._folder / "data" / "postmaster.pid").read_text().split()[0])
        os.kill(leader, signal.SIGSTOP)
        children = children_of(leader)
        try:
            _signal(children, signal.SIGSTOP)
            yield
        finally:
            _signal([*children, leader], signal.SIGCONT)

    def dump(self, url):
        return subprocess.check_output([self._programs / "pg_dump", url])

    def load(self, url, dump):
        command = [self._programs / "psql", "--set", "ON_ERROR_STOP=1", url]
        subprocess.run(command, input=dump, check=True, stdout=subprocess.DEVNULL)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        if self.running:
            self.stop("immediate")
        shutil.rmtree(self._folder)
