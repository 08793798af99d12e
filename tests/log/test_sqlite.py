import pytest

from tests.log.rows import append, filled, sql
from turnlog_service.refusal import Refusal

pytestmark = pytest.mark.anyio


@pytest.fixture
def place(tmp_path):
    return tmp_path / "store.sqlite3"


async def test_another_programs_files_are_refused_and_left_alone(opened, place, tmp_path):
    sql(place, "CREATE TABLE recipes (name)")
    with pytest.raises(Refusal, match="not a turnlog database"):
        await opened(place)
    text = tmp_path / "text"
    text.write_text("shopping list\n" * 100)
    with pytest.raises(Refusal, match="Cannot open"):
        await opened(text)
    assert text.read_text() == "shopping list\n" * 100


async def test_a_creation_cut_short_by_a_crash_is_never_seen_and_can_be_repeated(opened, place):
    await (await opened(place)).close()
    sql(place, "INSERT INTO streams VALUES ('a', 'chain', 1, x'00', 0, 0, 'owner', 'encounter', '', 0, 0)")
    sql(place, "INSERT INTO revisions VALUES ('a', 7, 'key 1', x'00', 0, x'00', x'00', 0)")
    store = await opened(place)
    assert await store.directory.find("a") is None
    await filled(store)
    assert await store.streams.latest("a") == 1


async def test_the_check_fails_while_writes_do(store, place):
    await filled(store)
    connection = store._writer._connection
    connection.pragma("query_only", True)
    for attempt in (lambda: append(store, 2), store.check):
        with pytest.raises(Refusal, match="same request id"):
            await attempt()
    connection.pragma("query_only", False)
    await store.check()
    await append(store, 2)
    assert await store.streams.latest("a") == 2


async def test_a_closed_store_has_all_its_data_in_one_file(store, place):
    await filled(store)
    await store.close()
    left = {path.name for path in place.parent.iterdir()}
    assert left <= {place.name, f"{place.name}.lock", "store.reserve"}


async def test_a_deleted_logs_snapshot_does_not_reach_a_new_log_with_its_id(opened, place):
    store = await opened(place)
    await filled(store, count=9)
    await store.streams.delete("a")
    store.streams.keep_snapshot("a", 3, b"late")
    await filled(store, count=9)
    await store.close()
    assert await (await opened(place)).streams.snapshot("a", 9) is None
