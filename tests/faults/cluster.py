"""Real server processes on one store, and the ways to hurt them."""

import asyncio
import resource
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import apsw
import grpc
import psycopg

from tests.faults import forked
from tests.faults.proxy import Proxy
from turnlog.v1.service_pb2_grpc import EncounterServiceStub

OWNER = "the-owner-token-of-a-fault-run"
_CHANNEL = (
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
)
_DISK_FULL = """
CREATE OR REPLACE FUNCTION disk_full() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE 'No space left on device' USING ERRCODE = 'disk_full'; END $$;
CREATE CONSTRAINT TRIGGER disk_full AFTER INSERT ON turnlog.revisions
    DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION disk_full()
"""


def bearer(token=OWNER):
    return (("authorization", f"Bearer {token}"),)


def channel(port):
    return grpc.aio.insecure_channel(f"127.0.0.1:{port}", _CHANNEL)


def blocking_channel(port):
    return grpc.insecure_channel(f"127.0.0.1:{port}", _CHANNEL)


class Node:
    """Each start takes a new port, since another program may have taken the old one."""

    def __init__(self, folder, flags, bug):
        self._folder, self._setup = folder, (("--data", str(folder), *flags), OWNER, bug)
        self.proxy = Proxy(None)
        self.up = asyncio.Event()

    async def start(self):
        self._process, announced = await asyncio.to_thread(forked.serve, *self._setup)
        self.pid, self.http_address = self._process.pid, announced["HTTP"].removeprefix("http://")
        self.port = self.proxy.target = int(announced["gRPC"].rpartition(":")[2])
        self._channels = channel(self.port), channel(self.proxy.port)
        self.stub, self.proxied = map(EncounterServiceStub, self._channels)
        self.up.set()

    @property
    def alive(self):
        return self._process.is_alive()

    async def kill(self):
        if self.up.is_set():
            self.up.clear()
            self.proxy.target = None
            self._process.kill()
            self._process.join()
            # Calls under way should meet the broken connection, not a closed channel.
            await asyncio.gather(*(one.close(grace=0.2) for one in self._channels))

    def metrics(self):
        with closing(HTTPConnection(self.http_address)) as connection:
            connection.request("GET", "/metrics", headers=dict(bearer()))
            lines = connection.getresponse().read().decode().splitlines()
        return {
            name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")
        }

    def internal_errors(self):
        """This also counts those whose caller had given up."""
        return sum(count for name, count in self.metrics().items() if '"INTERNAL"' in name)

    def spooled_bytes(self):
        """The size of the files that the server has open, apart from its store."""
        size = 0
        for link in Path(f"/proc/{self.pid}/fd").iterdir():
            with suppress(OSError):
                # The first three are its terminal or its log.
                if int(link.name) > 2 and not link.readlink().is_relative_to(self._folder):
                    size += link.stat().st_size
        return size

    def status(self, field):
        """A figure from /proc, in MiB."""
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


class Cluster:
    def __init__(self, folder, postgres):
        self.folder, self.postgres = folder, postgres
        self.url = postgres and postgres.new_database()
        self.nodes = []

    async def sql(self, statement):
        async with await psycopg.AsyncConnection.connect(self.url, autocommit=True) as connection:
            return (await connection.execute(statement)).rowcount

    async def stored_bytes(self):
        """The store's size on disk."""
        if not self.postgres:
            return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file())
        async with await psycopg.AsyncConnection.connect(self.url) as connection:
            rows = await connection.execute("SELECT pg_database_size(current_database())")
            return (await rows.fetchone())[0]

    async def lose_notifications(self):
        """Gives the number of listeners that were cut off."""
        return await self.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE application_name = 'turnlog-hints' AND datname = current_database()"
        )

    @asynccontextmanager
    async def disk_full(self):
        """Every commit fails: SQLite's in the kernel's write, PostgreSQL's in a trigger as it commits."""
        if self.postgres:
            await self.sql(_DISK_FULL)
            yield
            await self.sql("DROP TRIGGER disk_full ON turnlog.revisions")
            return
        pid = self.nodes[0].pid
        before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, before[1]))
        yield
        if self.nodes[0].up.is_set():
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)

    async def corrupt(self, encounter_id, revision, old, new):
        """Changes stored bytes behind the triggers' back, as a bad disk would. Stop the nodes first."""
        where = f"WHERE stream_id = '{encounter_id}' AND revision = {revision}"
        if self.postgres:
            body = f"decode(replace(encode(body, 'hex'), '{old.hex()}', '{new.hex()}'), 'hex')"
            await self.sql(
                f"SET session_replication_role = replica; UPDATE turnlog.revisions SET body = {body} {where}"
            )
            return
        (path,) = (wal.with_name(wal.name[:-4]) for wal in (self.folder / "0").glob("*-wal"))
        with closing(apsw.Connection(str(path))) as database:
            database.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
            body = database.execute(f"SELECT body FROM revisions {where}").get
            database.execute(f"UPDATE revisions SET body = ? {where}", (body.replace(old, new),))


@asynccontextmanager
async def running(folder, postgres=None, bug="", alone=False):
    """One node on SQLite. On PostgreSQL, one `alone`, or three of which the first goes through a proxy."""
    cluster = Cluster(folder, postgres)
    async with AsyncExitStack() as ending:
        flags = [()]
        if postgres and alone:
            flags = [("--database", cluster.url)]
        elif postgres:
            cluster.database_proxy = await Proxy(postgres.port).start()
            ending.push_async_callback(cluster.database_proxy.close)
            proxied = postgres.url(cluster.url.rpartition("/")[2], cluster.database_proxy.port)
            flags = [("--database", url) for url in (proxied, cluster.url, cluster.url)]
        for number, own in enumerate(flags):
            node = Node(folder / str(number), own, bug)
            ending.push_async_callback((await node.proxy.start()).close)
            ending.push_async_callback(node.kill)
            cluster.nodes.append(node)
        for outcome in await asyncio.gather(*(n.start() for n in cluster.nodes), return_exceptions=True):
            if outcome:
                raise outcome
        yield cluster
