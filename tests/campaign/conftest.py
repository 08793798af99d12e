from contextlib import ExitStack

import pytest

from tests.campaign.group import Group
from tests.server import Server


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def host(request, tmp_path_factory):
    """A real server on each store."""
    flags = (
        ["--database", request.getfixturevalue("postgres").new_database()]
        if request.param == "postgres"
        else []
    )
    with Server(tmp_path_factory.mktemp("data"), *flags) as running:
        yield running


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.fixture
def group(host, stack):
    return Group(host, stack)
