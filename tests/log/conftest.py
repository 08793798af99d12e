import pytest

from turnlog_service.log.postgres import PostgresStore
from turnlog_service.log.sqlite import SqliteStore


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    """A SQLite path or a PostgreSQL URL."""
    return tmp_path / "store.sqlite3" if request.param == "sqlite" else request.getfixturevalue("database")


@pytest.fixture
async def opened():
    """Opens stores, and closes them after the test."""
    stores = []

    async def open_store(place):
        stores.append(await PostgresStore.open(place) if isinstance(place, str) else SqliteStore(place))
        return stores[-1]

    yield open_store
    for store in stores:
        await store.close()


@pytest.fixture
async def store(opened, place):
    return await opened(place)
