"""The HTTP port: the API for browsers, the pages, health and metrics."""

import asyncio
import os
import socket
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from turnlog_service.runtime.node import Node
from turnlog_service.transport.calls import SERVICE, Call
from turnlog_service.transport.config import Config, cannot_listen
from turnlog_service.transport.connect import ConnectMethod
from turnlog_service.transport.pages import Pages


async def _no_such_method(request: Request) -> Response:
    message = "The HTTP port has no such method. Check the name; a method that takes a stream needs gRPC."
    return JSONResponse({"code": "unimplemented", "message": message}, 404)


def _application(node: Node, calls: Sequence[Call], origins: Sequence[str]) -> Starlette:
    async def health(request: Request) -> Response:
        return PlainTextResponse("ok\n") if node.healthy else PlainTextResponse("unavailable\n", 503)

    methods = [ConnectMethod(call) for call in calls if not call.method.client_streaming]
    cors = Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_methods=("GET", "POST"),
        allow_headers=("*",),
        allow_private_network=True,
        expose_headers=("Grpc-Status", "Grpc-Message", "Grpc-Status-Details-Bin"),
        max_age=7200,
    )
    routes = [
        *(Route(method.path, method) for method in methods),
        Route(f"/{SERVICE.full_name}/{{method}}", _no_such_method, methods=["POST"]),
        Route("/healthz", health),
        Mount("/", GZipMiddleware(Pages(), compresslevel=4)),
    ]
    return Starlette(routes=routes, middleware=[cors])


class _Uvicorn(uvicorn.Server):
    def capture_signals(self) -> Any:
        """Signals stop the whole server in order, not this port alone."""
        return nullcontext()


class HttpPort:
    def __init__(self, node: Node, calls: Sequence[Call], config: Config) -> None:
        self._server = _Uvicorn(
            uvicorn.Config(
                _application(node, calls, config.origins),
                lifespan="off",
                ws="none",
                log_config=None,
                log_level="warning",
                access_log=False,
                server_header=False,
                timeout_keep_alive=75,
                timeout_graceful_shutdown=1,
                ssl_certfile=config.tls_cert,
                ssl_keyfile=config.tls_key,
            )
        )
        self._server.config.load()
        six = ":" in config.host
        try:
            self._socket = socket.create_server(
                (config.host, config.http_port),
                family=socket.AF_INET6 if six else socket.AF_INET,
                dualstack_ipv6=six,
            )
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
            raise cannot_listen(config.address(config.http_port), "--http-port", cause) from None
        self.port: int = self._socket.getsockname()[1]

    def start(self) -> None:
        self._serving = asyncio.create_task(self._server.serve([self._socket]))

    async def stop(self) -> None:
        self._server.should_exit = True
        await self._serving
