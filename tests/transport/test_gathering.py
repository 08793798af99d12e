import asyncio

from turnlog_service.runtime import gathering
from turnlog_service.runtime.gathering import Gathering


def after_a_spell_of(tables, monkeypatch):
    clock = iter([1.0] * (tables + 1))
    monkeypatch.setattr(gathering, "monotonic", lambda: next(clock, 1.0 + 2 * gathering.LATELY_SECONDS))
    node = Gathering()
    for table in (0, *range(tables)):
        assert node.join(str(table)) is None
    return node


def test_a_few_tables_never_wait(monkeypatch):
    node = after_a_spell_of(3, monkeypatch)
    assert [node.join(str(table)) for table in range(3)] == [None] * 3


def test_half_of_many_tables_go_through_together_and_a_straggler_follows(monkeypatch):
    async def play():
        node = after_a_spell_of(8, monkeypatch)
        gave_up, *group = [node.join(str(table)) for table in range(3)]
        gave_up.cancel()
        assert not any(waiter.done() for waiter in group)
        group.append(node.join("3"))
        assert all(waiter.done() for waiter in group)
        straggler = node.join("4")
        assert not straggler.done()
        await asyncio.wait_for(straggler, 30)

    asyncio.run(play())
