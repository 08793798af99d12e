from contextlib import ExitStack

import pytest

from tests.audit.campaigns import play_saga
from tests.audit.fights import export, fight
from tests.web.browser import browser  # noqa: F401
from turnlog import Client


@pytest.fixture(scope="session")
def owner(server):
    with Client(server.address, server.token) as client:
        yield client


@pytest.fixture(scope="session")
def played(server, owner):
    """An ended fight, with each kind of viewer's archive. Tests leave it as it is."""
    made = fight(server, owner)
    made.archive = export(owner, made.id)
    with Client(server.address, made.token) as player:
        made.player_archive = export(player, made.id)
    made.spectator_archive = export(owner, made.id, as_spectator=True)
    # This one knows more than everyone does.
    made.insider = owner.invite(made.id, combatant_ids=["lurker", "ogre"]).token
    with Client(server.address, made.insider) as insider:
        made.insider_archive = export(insider, made.id)
    return made


@pytest.fixture(scope="session")
def saga(server):
    """A campaign with each kind of fight, and each kind of viewer's archive. Tests leave it as it is."""
    with ExitStack() as stack:
        yield play_saga(server, stack)
