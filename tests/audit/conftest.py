import pytest

from tests.audit.fights import export, fight
from tests.web.browser import browser  # noqa: F401
from turnlog import Client


@pytest.fixture(scope="session")
def owner(server):
    with Client(server.address, server.token) as client:
        yield client


@pytest.fixture(scope="session")
def played(server, owner):
    """An ended fight, with the game master's archive and a player's. Tests leave it as it is."""
    made = fight(server, owner)
    made.archive = export(owner, made.id)
    with Client(server.address, made.token) as player:
        made.player_archive = export(player, made.id)
    return made
