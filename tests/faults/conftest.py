import asyncio

import pytest

from tests.faults.cluster import running


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    """The PostgreSQL cluster, or None for SQLite."""
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


@pytest.fixture
def on_nodes(tmp_path):
    """Runs a coroutine function on a fresh cluster of real servers, and gives its result."""

    def run(scenario, postgres=None, bug=""):
        async def main():
            async with running(tmp_path, postgres, bug) as cluster:
                return await scenario(cluster)

        return asyncio.run(main())

    return run
