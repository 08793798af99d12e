import os

import pytest

from tests.postgres import Postgres
from tests.server import Server
from turnlog_service.systems import registry


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(params=list(registry.installed()))
def system_id(request):
    return request.param


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for tests that keep to encounters of their own."""
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    """A real server that a test may stop, kill and restart."""
    with Server(tmp_path / "data") as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    """One cluster. A test that stops it starts it again."""
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def database(postgres):
    """The URL of an empty PostgreSQL database."""
    return postgres.new_database()
