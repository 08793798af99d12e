import io
import json
from urllib.request import urlopen
from zipfile import ZipFile

import pytest

from tests.vtt.relay import Relay
from tests.vtt.tabletops import Foundry, Owlbear
from tests.web.browser import browser, open_page  # noqa: F401
from turnlog import Client


@pytest.fixture
def client(server):
    with Client(server.address, server.token) as client:
        yield client


@pytest.fixture(scope="session")
def module_zip(server):
    """The module as Foundry gets it: from the manifest's download."""
    with urlopen(f"{server.url}/foundry/module.json") as response:
        manifest = json.load(response)
    with urlopen(manifest["download"]) as response:
        return ZipFile(io.BytesIO(response.read()))


@pytest.fixture
def world(module_zip):
    scripts = json.loads(module_zip.read("module.json"))["esmodules"]
    with Relay({f"/modules/turnlog/{name}": module_zip.read(name) for name in scripts}) as relay:
        yield relay


@pytest.fixture
def room():
    with Relay() as relay:
        yield relay


@pytest.fixture
def foundry(world, open_page):  # noqa: F811
    """Lets a user into the world. The first finds a Combat with no rows."""

    def enter(user, *game, **version):
        first = not world.heard
        screen = Foundry(open_page, world, user, *game, **version)
        if first:
            screen.new_combat()
        return screen

    return enter


@pytest.fixture
def owlbear(room, server, open_page):  # noqa: F811
    return lambda user: Owlbear(open_page, room, server, user)
