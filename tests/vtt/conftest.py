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
def client(own_server):
    with Client(own_server.address, own_server.token) as client:
        yield client


@pytest.fixture
def world(own_server):
    """A Foundry world with the module installed as Foundry does it: from the manifest's download."""
    with urlopen(f"{own_server.url}/foundry/module.json") as response:
        manifest = json.load(response)
    with urlopen(manifest["download"]) as response:
        archive = ZipFile(io.BytesIO(response.read()))
    scripts = json.loads(archive.read("module.json"))["esmodules"]
    with Relay({f"/modules/{manifest['id']}/{name}": archive.read(name) for name in scripts}) as relay:
        yield relay


@pytest.fixture
def room():
    with Relay() as relay:
        yield relay


@pytest.fixture
def foundry(world, open_page):  # noqa: F811
    return lambda user: Foundry(open_page, world, user)


@pytest.fixture
def owlbear(room, own_server, open_page):  # noqa: F811
    return lambda user: Owlbear(open_page, room, own_server, user)
