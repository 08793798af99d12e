import pytest

from turnlog import Client


@pytest.fixture
def gm(server):
    with Client(server.address, server.token) as client:
        yield client
