"""`turnlog serve`."""

from pathlib import Path
from typing import Annotated

import platformdirs
import typer

DATA_FOLDER = platformdirs.user_data_path("turnlog", appauthor=False)
GRPC_PORT = 7420
HTTP_PORT = 7421


def serve(
    data: Annotated[Path, typer.Option(envvar="TURNLOG_DATA", help="The data folder.")] = DATA_FOLDER,
    host: Annotated[str, typer.Option(envvar="TURNLOG_HOST", help="The address to listen on.")] = "127.0.0.1",
    grpc_port: Annotated[
        int, typer.Option(envvar="TURNLOG_GRPC_PORT", min=0, max=65535, help="0 takes any free port.")
    ] = GRPC_PORT,
    http_port: Annotated[
        int, typer.Option(envvar="TURNLOG_HTTP_PORT", min=0, max=65535, help="0 takes any free port.")
    ] = HTTP_PORT,
) -> None:
    """Run the service until it is interrupted."""
    import asyncio
    import signal

    import uvloop

    from turnlog_service.transport.server import Config, serving

    async def run() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with serving(Config(data=data, host=host, grpc_port=grpc_port, http_port=http_port)) as running:
            print(f"gRPC: {running.grpc_address}", flush=True)
            print(f"HTTP: {running.http_url}", flush=True)
            print(f"Open: {running.http_url}/#token={running.owner_token}", flush=True)
            print(f"Data: {data}", flush=True)
            await stop.wait()

    uvloop.run(run())
