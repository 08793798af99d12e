"""`turnlog serve`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from turnlog_service.cli.defaults import DATA_FOLDER, GRPC_PORT, HTTP_PORT

if TYPE_CHECKING:
    from turnlog_service.transport.server import Config, Running

app = typer.Typer()


def flag(name: str, help_text: str, **settings: Any) -> Any:
    """A flag with its TURNLOG_ variable."""
    return typer.Option(
        f"--{name}", envvar=f"TURNLOG_{name.upper().replace('-', '_')}", help=help_text, **settings
    )


async def _announce(config: "Config", running: "Running") -> None:
    from turnlog_service.cli.commands.server.restore_notice import tell_of_restore
    from turnlog_service.runtime.calls.sign_in import new_code

    # The local command line finds the server by these. On a full disk, the server must start without them.
    for name, value in (("grpc-address", running.grpc_address), ("http-url", running.public_urls[0])):
        with suppress(OSError):
            (config.data / name).write_text(value + "\n", "utf-8")
    # Where this output is likely to be kept in a journal, even a link for one use stays out of it.
    deployed = config.owner_token or ((config.public_url or config.database) and not sys.stdout.isatty())
    fragment = "" if deployed else f"#signin={await new_code(running.node)}"
    print(f"gRPC: {running.grpc_address}", f"HTTP: {running.http_url}", sep="\n")
    for url in running.public_urls:
        print(f"Open: {url}/{fragment}")
    if running.node.store.restored:
        await tell_of_restore(running.node)
    print(f"Data: {config.data}", flush=True)


async def _run(config: "Config") -> None:
    import logging

    from turnlog_service.transport import event_loop, process
    from turnlog_service.transport.server import serving

    # Operators filter their logs by this name.
    log = logging.getLogger("turnlog_service.cli.serve")
    with event_loop.stop_signal() as stop:
        async with serving(config) as running:
            process.slow_the_collector()
            process.share_the_interpreter()
            await _announce(config, running)
            log.info("Serving", extra={"fields": {"store": "postgresql" if config.database else "sqlite"}})
            await stop.wait()
            log.info("Stopping")


@app.command()
def serve(
    data: Annotated[Path, flag("data", "The data folder.")] = DATA_FOLDER,
    database: Annotated[
        str,
        flag("database", "A postgresql:// URL to use in place of the data folder's SQLite.", metavar="URL"),
    ] = "",
    host: Annotated[
        str, flag("host", "The address to listen on. 0.0.0.0 lets other devices in.")
    ] = "127.0.0.1",
    grpc_port: Annotated[int, flag("grpc-port", "0 takes any free port.", min=0, max=65535)] = GRPC_PORT,
    http_port: Annotated[int, flag("http-port", "0 takes any free port.", min=0, max=65535)] = HTTP_PORT,
    public_url: Annotated[
        str, flag("public-url", "Where browsers find this server, for links.", metavar="URL")
    ] = "",
    allow_origin: Annotated[
        list[str] | None,
        flag("allow-origin", "Let only this site's pages call the API. Repeat it for more.", metavar="URL"),
    ] = None,
    tls_cert: Annotated[Path | None, flag("tls-cert", "A PEM certificate chain, for both ports.")] = None,
    tls_key: Annotated[Path | None, flag("tls-key", "The certificate's PEM key.")] = None,
    owner_token: Annotated[
        str, flag("owner-token", "An owner token for several nodes to share. Prefer the variable.")
    ] = "",
    metrics_token: Annotated[
        str, flag("metrics-token", "A token that reads /metrics and nothing else.")
    ] = "",
    heartbeat_seconds: Annotated[
        float, flag("heartbeat-seconds", "How long a stream stays quiet before a heartbeat.", min=0.1)
    ] = 9,
    idle_seconds: Annotated[
        float, flag("idle-seconds", "How long an unused encounter stays in memory.", min=0.1)
    ] = 600,
    memory_megabytes: Annotated[
        int, flag("memory-megabytes", "For loaded fights. One account may take a quarter.", min=100)
    ] = 400,
    log_level: Annotated[
        Literal["info", "warning", "error"], flag("log-level", "The least to log.")
    ] = "info",
    log_format: Annotated[
        Literal["text", "json"] | None, flag("log-format", "By default text in a terminal, else JSON.")
    ] = None,
) -> None:
    """Run the service until it is interrupted."""
    from turnlog_service.transport import event_loop, process
    from turnlog_service.transport.config import Config, origin
    from turnlog_service.transport.logs import log_to_stderr

    sites = [site for given in allow_origin or () for site in given.split(",") if site.strip()]
    config = Config(
        data=data.expanduser(),
        database=database.strip(),
        owner_token=owner_token,
        metrics_token=metrics_token.strip(),
        host=host.strip(" []") or "127.0.0.1",
        grpc_port=grpc_port,
        http_port=http_port,
        public_url=public_url and origin(public_url, "--public-url"),
        origins=tuple(site if site == "*" else origin(site, "--allow-origin") for site in sites) or ("*",),
        tls_cert=tls_cert,
        tls_key=tls_key,
        heartbeat_seconds=heartbeat_seconds,
        idle_seconds=idle_seconds,
        memory_megabytes=memory_megabytes,
    )
    log_to_stderr(log_level, log_format == "json" if log_format else not sys.stderr.isatty())
    process.allow_many_files()
    process.give_memory_back()
    event_loop.run(_run(config))
