"""The HTTP port: the API for browsers, the pages, health and metrics."""

import asyncio
import hmac
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send
from websockets.http11 import Request as Handshake

from turnlog_service.refusal import Refusal
from turnlog_service.runtime.node import Node
from turnlog_service.transport import metrics
from turnlog_service.transport.calls import SERVICE, Call
from turnlog_service.transport.config import Config
from turnlog_service.transport.connect import ConnectMethod
from turnlog_service.transport.http_connection import in_time_slice, metered
from turnlog_service.transport.meter import SPARE_SECONDS, Spare, close_stale
from turnlog_service.transport.pages import Pages, foundry_manifest, foundry_module
from turnlog_service.transport.websocket import SocketCall


async def _no_such_method(request: Request) -> Response:
    message = "The HTTP port has no such method. Check the name; a method that takes a stream needs gRPC."
    return JSONResponse({"code": "unimplemented", "message": message}, 404)


def _application(node: Node, calls: Sequence[Call], config: Config) -> ASGIApp:
    collectors, scraper = metrics.registry(node), f"Bearer {config.metrics_token}".encode()

    async def health(request: Request) -> Response:
        problem = "the disk is full\n" if node.health.disk_full else "unavailable\n"
        return PlainTextResponse("ok\n") if node.healthy else PlainTextResponse(problem, 503)

    async def scrape(request: Request) -> Response:
        authorization = request.headers.get("authorization", "")
        try:
            if not (config.metrics_token and hmac.compare_digest(authorization.encode(), scraper)):
                (await node.access.authenticate(authorization)).check_owner()
        except Refusal:
            message = "Send the metrics token or the owner token, as 'Authorization: Bearer TOKEN'.\n"
            return PlainTextResponse(message, 401, {"www-authenticate": "Bearer"})
        return Response(generate_latest(collectors), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    routes = [
        Route(f"/{SERVICE.full_name}/{{method}}", _no_such_method, methods=["POST"]),
        Route("/healthz", health),
        Route("/metrics", scrape),
        Route("/foundry/module.json", partial(foundry_manifest, config.public_url)),
        Route("/foundry/turnlog.zip", partial(foundry_module, config.public_url)),
        Mount("/", Pages()),
    ]
    site = partial(in_time_slice, "pages", Starlette(routes=routes))
    methods = {m.path: m for m in (ConnectMethod(call) for call in calls if not call.method.client_streaming)}

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        # Calls go past Starlette, whose layers would each wrap every message to a watcher.
        application: Any = methods.get(scope["path"], site)
        await application(scope, receive, send)

    return CORSMiddleware(
        route,
        allow_origins=config.origins,
        allow_methods=("GET", "POST"),
        allow_headers=("*",),
        allow_private_network=True,
        expose_headers=("Grpc-Status", "Grpc-Message", "Grpc-Status-Details-Bin"),
        max_age=7200,
    )


def _allows(config: Config, request: Handshake) -> bool:
    """Browsers apply no CORS to a WebSocket. A program sends no origin, and the server's own page its
    host."""
    return "*" in config.origins or all(
        origin in (*config.origins, config.public_url)
        or urlsplit(origin).netloc in request.headers.get_all("host")
        for origin in request.headers.get_all("origin")
    )


def sockets(calls: Sequence[Call], config: Config) -> Any:
    """Makes the protocol for each WebSocket."""
    streamed = {
        f"/{SERVICE.full_name}/{call.method.name}": call
        for call in calls
        if call.method.server_streaming and not call.method.client_streaming
    }
    return partial(SocketCall, streamed, partial(_allows, config))


class _Uvicorn(uvicorn.Server):
    def __init__(self, spare: Spare, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._spare = spare

    async def on_tick(self, counter: int) -> bool:
        close_stale(self._spare)
        return await super().on_tick(counter)

    def capture_signals(self) -> Any:
        """Signals stop the whole server in order, not this port alone."""
        return nullcontext()


class HttpPort:
    def __init__(self, node: Node, calls: Sequence[Call], config: Config) -> None:
        spare = Spare()
        connections: Any = partial(metered, spare)
        self._server = _Uvicorn(
            spare,
            uvicorn.Config(
                _application(node, calls, config),
                lifespan="off",
                http=connections,
                ws=sockets(calls, config),
                log_config=None,
                log_level="warning",
                access_log=False,
                server_header=False,
                timeout_keep_alive=SPARE_SECONDS,
                timeout_graceful_shutdown=3,
                ssl_certfile=config.tls_cert,
                ssl_keyfile=config.tls_key,
            ),
        )
        self._server.config.load()
        self._socket = config.listen(config.http_port, "--http-port")
        self.port: int = self._socket.getsockname()[1]

    def start(self) -> None:
        self._serving = asyncio.create_task(self._server.serve([self._socket]))

    async def stop(self) -> None:
        self._server.should_exit = True
        await asyncio.wait([self._serving], timeout=1)
        # Those left have stopped reading, so their last message will never go out.
        for connection in list(self._server.server_state.connections):
            connection.transport.abort()
        await self._serving
