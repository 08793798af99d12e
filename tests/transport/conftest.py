import pytest

from tests.transport.wire import PROTOCOLS, Api


@pytest.fixture(params=PROTOCOLS)
def api(request, server):
    """The owner, over each protocol."""
    return Api(server, request.param)


@pytest.fixture
def owner(server):
    """The owner, over gRPC."""
    return Api(server)
