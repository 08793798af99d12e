from functools import cache, partial

import pytest
from playwright.sync_api import sync_playwright

from tests.server import Server
from tests.web.browser import launch, open_page  # noqa: F401
from tests.web.fight import Fight
from tests.web.group import Group
from turnlog import Client


@pytest.fixture(scope="package")
def driver():
    """Only one Playwright can run at a time. Its event loop is gone before another folder's tests."""
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def browser_named(driver):
    """Each browser starts once."""
    return cache(partial(launch, driver))


@pytest.fixture(scope="module")
def browser(request, browser_named):
    return browser_named(getattr(request.module, "BROWSER", "chromium"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The owner's start page lists every fight, so those of other modules would get in a test's way."""
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def owner(server):
    with Client(server.address, server.token) as client:
        yield client


@pytest.fixture
def new_fight(server, owner, open_page):  # noqa: F811
    def new_fight(system_id="dnd5e", **options):
        return Fight(server, owner, open_page, system_id, **options)

    return new_fight


@pytest.fixture
def group(server, owner, open_page):  # noqa: F811
    return Group(server, owner, open_page)
