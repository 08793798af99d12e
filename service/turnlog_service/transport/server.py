"""Wires a store, a node and the ports into one server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec

import grpc
from msgspec import Struct

from turnlog_service.files import make_data_folder
from turnlog_service.log.sqlite import SqliteStore
from turnlog_service.log.store import Store
from turnlog_service.refusal import not_now
from turnlog_service.rulesets import registry as rulesets
from turnlog_service.runtime.access import checked_token, owner_token
from turnlog_service.runtime.calls.odds import prepare_worker
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.other_nodes import OtherNodes
from turnlog_service.runtime.quota import MEGABYTE
from turnlog_service.runtime.reporting import keep_reporting
from turnlog_service.runtime.store_health import POLL_SECONDS
from turnlog_service.systems import registry
from turnlog_service.transport.calls import calls
from turnlog_service.transport.config import Config
from turnlog_service.transport.grpc_port import GrpcPort
from turnlog_service.transport.http_port import HttpPort

__all__ = ["DATABASE_FILE", "Config", "Running", "require_postgres", "serving"]

DATABASE_FILE = "turnlog.sqlite3"
# A server that lasts this long starts a worker, so that the first odds need not wait for one.
_WARM_AFTER_SECONDS = 5


class Running(Struct, frozen=True, kw_only=True):
    node: Node
    owner_token: str
    # For a client on this machine.
    grpc_address: str
    http_url: str
    # For links, the likeliest first.
    public_urls: list[str]


def require_postgres() -> None:
    if not find_spec("psycopg") or not find_spec("psycopg_pool"):
        raise not_now(
            "EXTRA_MISSING", "PostgreSQL needs its driver.", "Install turnlog with its [postgres] extra."
        )


async def _open_store(config: Config) -> Store:
    if not config.database:
        return SqliteStore(config.data / DATABASE_FILE)
    require_postgres()
    from turnlog_service.log.postgres import PostgresStore

    return await PostgresStore.open(config.database)


async def _report_health(node: Node, port: GrpcPort) -> None:
    while True:
        await asyncio.sleep(POLL_SECONDS / 4)
        await port.report_health(node.healthy)


@asynccontextmanager
async def serving(config: Config) -> AsyncIterator[Running]:
    pair = config.key_and_certificate()
    token = config.owner_token and checked_token(config.owner_token, "TURNLOG_OWNER_TOKEN")
    async with AsyncExitStack() as stack:
        try:
            make_data_folder(config.data)
            token = token or owner_token(config.data)
            store = await _open_store(config)
        except OSError as error:
            message = (
                f"Cannot use the data folder {config.data}: {error.strerror}. Choose another with --data."
            )
            raise not_now("BAD_FOLDER", message) from None
        # A broken plug-in is reported now, and no request waits for the imports.
        registry.installed()
        rulesets.installed()
        node = Node(store, token, config.heartbeat_seconds, config.idle_seconds)
        stack.push_async_callback(node.close)
        node.memory.ceiling = config.memory_megabytes * MEGABYTE
        node.pool.prepare_with(prepare_worker)
        stack.callback(asyncio.get_running_loop().call_later(_WARM_AFTER_SECONDS, node.pool.warm).cancel)
        if store.shared:
            stack.callback(asyncio.create_task(OtherNodes(node).follow()).cancel)
        stack.callback(asyncio.create_task(keep_reporting(node)).cancel)
        handlers = calls(node)
        credentials = grpc.ssl_server_credentials([pair]) if pair else None
        grpc_port = GrpcPort(handlers, config, credentials)
        await grpc_port.start()
        stack.push_async_callback(grpc_port.stop)
        stack.callback(asyncio.create_task(_report_health(node, grpc_port)).cancel)
        http_port = HttpPort(node, handlers, config)
        http_port.start()
        stack.push_async_callback(http_port.stop)
        node.public_url = config.public_url
        node.public_grpc_address = config.public_grpc_address(http_port.port, grpc_port.port)
        # A port waits for its open streams, so they end first.
        stack.callback(node.end_watches)
        yield Running(
            node=node,
            owner_token=token,
            grpc_address=config.local_address(grpc_port.port),
            http_url=config.url(config.local_address(http_port.port)),
            public_urls=config.public_urls(http_port.port),
        )
