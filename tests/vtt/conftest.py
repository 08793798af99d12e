import io
import json
from urllib.request import urlopen
from zipfile import ZipFile

import pytest

from tests.vtt.relay import Relay
from tests.vtt.tabletops import Foundry, Owlbear
from tests.web.browser import PATIENCE_MS, launched, open_page  # noqa: F401
from turnlog import Client


@pytest.fixture(scope="package")
def browser():
    with launched("chromium") as running:
        yield running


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


@pytest.fixture(scope="package")
def spare_tabs(browser):
    """A new browser context costs as much as a short test, so those of Foundry's users are used again."""
    return []


@pytest.fixture
def open_tab(browser, spare_tabs):
    """Opens an address in a context that no other user has. An uncaught error fails the test."""
    tabs, problems = [], []

    def note(error):
        problems.append(error.stack)

    def open_tab(url):
        tab = spare_tabs.pop() if spare_tabs else browser.new_context(reduced_motion="reduce").new_page()
        tabs.append(tab)
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", note)
        tab.goto(url)
        return tab

    yield open_tab
    for tab in tabs:
        if not tab.is_closed():
            tab.remove_listener("pageerror", note)
            tab.evaluate("localStorage.clear()")
            tab.goto("about:blank")
            spare_tabs.append(tab)
    assert not problems


@pytest.fixture
def foundry(world, open_tab):
    """Lets a user into the world. The first finds a Combat with no rows."""

    def enter(user, *game, **options):
        first = not world.heard
        screen = Foundry(open_tab, world, user, *game, **options)
        if first:
            screen.new_combat()
        return screen

    return enter


@pytest.fixture
def owlbear(room, server, open_page):  # noqa: F811
    return lambda user: Owlbear(open_page, room, server, user)
