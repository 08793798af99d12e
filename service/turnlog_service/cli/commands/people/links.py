"""Hands a token or a join code over: as a link, as a command for a terminal, as a QR code or as JSON."""

import io
import json
import re
from urllib.parse import urlsplit

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from turnlog_service.cli.output.terminal import console, say
from turnlog_service.cli.session.connection import Connection


def link_to(connection: Connection, fragment: str) -> str:
    """Empty if the page's address is not known here."""
    return connection.page and f"{connection.page}/#{fragment}"


def _grpc_address(connection: Connection) -> str:
    """Where others reach the gRPC port. Empty if nothing shows that they can."""
    host, _, port = connection.address.rpartition(":")
    # The link has the host by which others reach the server.
    public_host = re.sub(r":\d+$", "", urlsplit(connection.page).netloc) or host
    if connection.public.public_url and public_host != host.lower():
        return connection.public.public_grpc_address
    return f"{public_host}:{port}"


def print_join_command(connection: Connection, invitation: str) -> None:
    if address := _grpc_address(connection):
        tls = " --tls" * bool(connection.credentials.tls or connection.credentials.tls_ca)
        say(f"Terminal: turnlog join {invitation} --server {address}{tls}")


def hand_over(connection: Connection, answer: Message, as_json: bool) -> None:
    """Takes an answer of the API that has a `token`: a guest's, a member's or an account's."""
    fields = MessageToDict(answer, preserving_proto_field_name=True)
    token = fields["token"]
    link = link_to(connection, f"token={token}")
    if as_json:
        print(json.dumps(fields | {"link": link or None}))
        return
    say(f"Token: {token}")
    if link:
        say(f"Link: {link}")
    print_join_command(connection, token)
    say("Hand it over now: it is not shown again.", "dim")


def print_qr_code(link: str) -> None:
    import segno

    drawn = io.StringIO()
    segno.make_qr(link).terminal(drawn, border=2, compact=True)
    # The light squares are the ones that are drawn, so the colours must not be the terminal's own.
    console().print(drawn.getvalue().rstrip("\n"), style="bright_white on black", soft_wrap=True)
