"""Wires a store, a node and the ports into one server."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from msgspec import Struct

from turnlog_service.log.sqlite import SqliteStore
from turnlog_service.refusal import not_now
from turnlog_service.runtime.access import owner_token
from turnlog_service.runtime.node import Node
from turnlog_service.transport.calls import calls
from turnlog_service.transport.config import Config
from turnlog_service.transport.grpc_port import GrpcPort
from turnlog_service.transport.http_port import HttpPort

__all__ = ["DATABASE_FILE", "Config", "Running", "serving"]

DATABASE_FILE = "turnlog.sqlite3"


class Running(Struct, frozen=True, kw_only=True):
    node: Node
    owner_token: str
    grpc_address: str
    http_url: str


@asynccontextmanager
async def serving(config: Config) -> AsyncIterator[Running]:
    async with AsyncExitStack() as stack:
        try:
            config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            token = owner_token(config.data)
            store = SqliteStore(config.data / DATABASE_FILE)
        except OSError as error:
            message = (
                f"Cannot use the data folder {config.data}: {error.strerror}. Choose another with --data."
            )
            raise not_now("BAD_FOLDER", message) from None
        node = Node(store, token, config.heartbeat_seconds)
        stack.push_async_callback(node.close)
        handlers = calls(node)
        grpc_port = GrpcPort(handlers, config.address(config.grpc_port))
        await grpc_port.start()
        stack.push_async_callback(grpc_port.stop)
        http_port = HttpPort(node, handlers, config)
        http_port.start()
        stack.push_async_callback(http_port.stop)
        # A port waits for its open streams, so they end first.
        stack.callback(node.end_watches)
        yield Running(
            node=node,
            owner_token=token,
            grpc_address=config.address(grpc_port.port),
            http_url=f"http://{config.address(http_port.port)}",
        )
