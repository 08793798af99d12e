"""The options that every command which talks to a server shares, and the client that they give."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnlog_service.cli.defaults import DATA_FOLDER, GRPC_PORT
from turnlog_service.cli.session.memory import Joined, Memory, keep, recall
from turnlog_service.cli.session.refusals import reworded
from turnlog_service.refusal import Code, Refusal, invalid, quoted

if TYPE_CHECKING:
    from turnlog import Client, TurnlogError
    from turnlog.v1.access_pb2 import GetCallerResponse
    from turnlog_service.cli.session.current_stream import CurrentStream

_HOST = r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)"
_ADDRESS = re.compile(_HOST + r"(:\d{1,5})?", re.ASCII)
_LINK = re.compile("https?://" + _HOST, re.ASCII)
_SIGN_IN = "#signin="
# Long enough to ride out a restart, short enough to say soon that nothing is running.
_RETRY_SECONDS = 2


def _option(*flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, rich_help_panel="Connection", show_default=False, **settings)


class Connection:
    """Nothing is read or opened until it is asked for."""

    def __init__(
        self,
        encounter: Annotated[
            str,
            _option(
                "--encounter",
                "-e",
                envvar="TURNLOG_ENCOUNTER",
                help="A name or id, if not the current; or party.",
            ),
        ] = "",
        campaign: Annotated[
            str, _option(envvar="TURNLOG_CAMPAIGN", help="A name or id, if not the current.")
        ] = "",
        server: Annotated[str, _option(envvar="TURNLOG_SERVER", help="The gRPC port, as HOST:PORT.")] = "",
        token: Annotated[str, _option(envvar="TURNLOG_TOKEN", help="A token, or a link with one.")] = "",
        data: Annotated[
            Path, _option(envvar="TURNLOG_DATA", help="The data folder, which has the owner token.")
        ] = DATA_FOLDER,
        tls: Annotated[bool, _option("--tls", envvar="TURNLOG_TLS", help="Connect with TLS.")] = False,
        tls_ca: Annotated[
            Path | None, _option(envvar="TURNLOG_TLS_CA", help="Connect with TLS and trust this PEM file.")
        ] = None,
    ) -> None:
        self.data = data.expanduser()
        self.given_token = token
        self._encounter, self._campaign = encounter, campaign
        self._server, self._tls, self._tls_ca = server, tls, tls_ca

    @cached_property
    def memory(self) -> Memory:
        return recall(self.data)

    def from_folder(self, name: str) -> str:
        file = self.data / name
        return file.read_text("utf-8-sig", "replace").strip() if file.exists() else ""

    @property
    def elsewhere(self) -> bool:
        """True when a server was named or joined, and not just found in the data folder."""
        return bool(self._server or self.memory.joined)

    @property
    def _linked(self) -> str:
        """A link names the HTTP port, so it tells only the host, unless it is the data folder's own."""
        link = _LINK.match(self.given_token)
        if link and self.given_token.partition("/#")[0] == self.from_folder("http-url"):
            return self.from_folder("grpc-address")
        return link[1] if link else ""

    @cached_property
    def address(self) -> str:
        joined = self.memory.joined
        address = (
            self._server or self._linked or (joined and joined.server) or self.from_folder("grpc-address")
        )
        found = _ADDRESS.fullmatch(address or "127.0.0.1")
        if not found or (found[2] and int(found[2][1:]) > 65535):
            message = (
                f"{quoted(address)} is no address. Give --server as HOST:PORT, such as 127.0.0.1:{GRPC_PORT}."
            )
            raise invalid("BAD_ADDRESS", message)
        return found[1] + (found[2] or f":{GRPC_PORT}")

    @cached_property
    def credentials(self) -> Joined:
        """A token that was not typed goes only to the server that it is for."""
        from turnlog.channel import is_loopback

        known = self.memory.joined
        if known is None or known.server != self.address:
            local = is_loopback(self.address) or self.address == self.from_folder("grpc-address")
            owner = os.environ.get("TURNLOG_OWNER_TOKEN") or self.from_folder("owner-token") if local else ""
            known = Joined(self.address, owner)
        token = self.given_token.rpartition("#token=")[2] or known.token
        tls = self._tls or known.tls or (not self._server and self.given_token.startswith("https://"))
        tls_ca = str(self._tls_ca.absolute()) if self._tls_ca else known.tls_ca
        page = self.given_token.partition("#")[0].rstrip("/") if _LINK.match(self.given_token) else known.page
        return Joined(self.address, token, tls, tls_ca, page)

    @cached_property
    def public(self) -> "GetCallerResponse":
        """Where the server says that others find it."""
        return self.client.get_public_addresses()

    @property
    def page(self) -> str:
        """The address of the server's page, for links. It is empty where nothing has told it."""
        local = self.address == self.from_folder("grpc-address")
        return self.public.public_url or (self.from_folder("http-url") if local else self.credentials.page)

    def keep(self) -> None:
        keep(self.data, self.memory)

    def join(self, joined: Joined | None) -> None:
        """Uses this token and its server from now on, or with none the data folder's. `keep` makes it
        last."""
        self.close()
        for name in ("address", "credentials", "client", "public", "where"):
            vars(self).pop(name, None)
        self.memory.joined = joined
        if joined:
            self.address, self.credentials = joined.server, joined

    @cached_property
    def client(self) -> "Client":
        from turnlog import Client

        known = self.credentials
        tls = Path(known.tls_ca).read_bytes() if known.tls_ca else known.tls
        if _SIGN_IN in known.token:
            with Client(known.server, tls=tls, retry_for=_RETRY_SECONDS) as stranger:
                known.token = stranger.sign_in(known.token.rpartition(_SIGN_IN)[2])
        return Client(known.server, known.token, tls=tls, retry_for=_RETRY_SECONDS)

    def stream_named(self, encounter: str, campaign: str) -> "CurrentStream":
        from turnlog_service.cli.session.current_stream import CurrentStream

        return CurrentStream(self.client, self.memory, self.keep, self.address, encounter, campaign)

    @cached_property
    def where(self) -> "CurrentStream":
        return self.stream_named(self._encounter, self._campaign)

    def refusal(self, error: "TurnlogError") -> Refusal:
        """Adds the way out that only a terminal has."""
        message, unknown = (
            reworded(error.reason, error.message, error.metadata),
            error.code.name == "UNAUTHENTICATED",
        )
        if error.reason == error.UNREACHABLE and "cause" in error.metadata:
            message = f"{error.metadata['cause']} Give --server the gRPC port, as HOST:PORT."
        elif error.reason == error.UNREACHABLE:
            message = (
                f"No server answers at {self.address}. Start one with `turnlog serve`, "
                "or check --server, --tls and --tls-ca."
            )
            if self._linked and not self._server:
                message += " A tunnel may carry the page alone: then open the link in a browser."
            if error.request_id:
                message += " The command may have been stored: look at `turnlog log` before you repeat it."
        elif unknown and not self.credentials.token:
            message = "There is no token. Give --token, or the server's folder as --data, or `turnlog join`."
        elif (unknown or error.reason == "OWNER_ONLY") and self.credentials == self.memory.joined:
            message += " This is the token that you joined with; `turnlog leave` forgets it."
        return Refusal(Code.__members__.get(error.code.name, Code.UNAVAILABLE), error.reason, message)

    def close(self) -> None:
        if "client" in vars(self):
            self.client.close()
