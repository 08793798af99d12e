import asyncio
from functools import partial

from turnlog_service.runtime import gathering
from turnlog_service.runtime.gathering import Gathering


def after_a_spell_of(tables, monkeypatch):
    """Gives a way to send a table's write, and the tables whose writes have run."""
    clock = iter([1.0] * (tables + 1))
    monkeypatch.setattr(gathering, "monotonic", lambda: next(clock, 1.0 + 2 * gathering.LATELY_SECONDS))
    node, written = Gathering(), []

    def send(*tables):
        for table in tables:
            node.run(str(table), partial(written.append, table))

    send(0, *range(tables))
    assert written == [0, *range(tables)]
    written.clear()
    return send, written


def test_a_few_tables_never_wait(monkeypatch):
    send, written = after_a_spell_of(3, monkeypatch)
    send(2)
    assert written == [2]


def test_half_of_many_tables_go_through_together_and_a_straggler_follows(monkeypatch):
    async def play():
        send, written = after_a_spell_of(8, monkeypatch)
        send(0, 1, 2)
        assert written == []
        send(3, 4)
        assert written == [0, 1, 2, 3]
        await asyncio.sleep(10 * gathering.LONGEST_WAIT_SECONDS)
        assert written == [0, 1, 2, 3, 4]

    asyncio.run(play())
