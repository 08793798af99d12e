"""Invitations name only what their holder can reach."""

import json
import socket

import pytest

from tests.server import Server

TUNNEL = "https://table.example"


@pytest.mark.parametrize("beside_the_data", [True, False])
def test_behind_a_tunnel_every_invitation_has_its_address_and_no_port(terminal, tmp_path, beside_the_data):
    with Server(tmp_path / "data", "--public-url", TUNNEL) as server:
        found_by = {"data": server.data} if beside_the_data else {"server": server.address}
        gm = terminal(token=server.token, **found_by)
        gm("new Ambush --system dnd5e")
        assert json.loads(gm("invite Bo --json"))["link"].startswith(f"{TUNNEL}/#token=tl_")
        invitations = [gm("invite Ann"), gm("link"), gm("account new Cy"), gm("account relink Cy")]
        gm("campaign new Saga --system dnd5e")
        invitations += [gm(f"campaign {line}") for line in ("invite Di", "relink Di", "open")]
    for printed in invitations:
        assert f": {TUNNEL}/#" in printed
        assert "--server" not in printed
        assert "127.0.0.1" not in printed


def test_a_terminal_is_told_the_way_that_its_game_master_came(terminal, tmp_path):
    with Server(tmp_path / "data", "--public-url", "http://localhost") as server:
        address = server.address.replace("127.0.0.1", "localhost")
        printed = terminal(server=address, token=server.token)("new Ambush --system dnd5e", "invite Ann")
        command = printed.split("Terminal: turnlog ")[1].splitlines()[0]
        assert command.endswith(f" --server {address}")
        assert "Ambush" in terminal(data=tmp_path / "ann")(command)


def test_a_terminal_is_told_the_grpc_port_of_a_server_with_nothing_in_between(terminal, tmp_path):
    with socket.create_server(("0.0.0.0", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--host", "0.0.0.0", "--http-port", str(port), "--public-url", f"http://table.example:{port}"]
    with Server(tmp_path / "data", *flags) as server:
        printed = terminal(data=server.data)("new Ambush --system dnd5e", "invite Ann")
    assert f" --server {server.address.replace('127.0.0.1', 'table.example')}\n" in printed
