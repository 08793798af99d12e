"""A call about one account or one invitation reads no others from the store."""

import pytest

from tests.transport.in_process import Table
from turnlog_service.log import access
from turnlog_service.refusal import Refusal
from turnlog_service.runtime import guests
from turnlog_service.runtime.calls import accounts

pytestmark = pytest.mark.anyio


@pytest.fixture
async def table(opened, place):
    async with Table(await opened(place)) as made:
        yield made


@pytest.fixture
def read(monkeypatch):
    """The ids of the rows that have been read."""
    ids, convert = set(), access._row
    monkeypatch.setattr(access, "_row", lambda values: ids.add(values[1]) or convert(values))
    return ids


async def test_a_call_about_an_account_reads_no_other(table, read, monkeypatch):
    monkeypatch.setattr(accounts, "MAX_ACCOUNTS", 3)
    made, *_ = [await table.call("CreateAccount", name=name) for name in "abc"]
    with pytest.raises(Refusal, match="at most 3 accounts"):
        await table.call("CreateAccount", name="d")
    club = await table.node.access.authenticate(f"Bearer {made.token}")
    assert [one.name for one in (await table.call("ListAccounts", club)).accounts] == ["a"]
    await table.call("UpdateAccount", account_id=made.account.id, revoke=True)
    with pytest.raises(Refusal, match="no account with that id"):
        await table.call("UpdateAccount", account_id="\0")
    assert club.revoked
    assert read == {made.account.id}


async def test_a_call_about_an_invitation_reads_no_other(table, read, monkeypatch):
    monkeypatch.setattr(guests, "MAX_INVITATIONS", 3)
    monkeypatch.setattr(guests, "MAX_ASSIGNED", 2)
    await table.call("Invite", role="ROLE_PLAYER", combatant_ids=["ada"])
    player = await table.invite("PLAYER", "ada")
    with pytest.raises(Refusal, match="at most 2 combatants"):
        await table.invite("PLAYER", "ada")
    await table.call("Invite", role="ROLE_SPECTATOR")
    with pytest.raises(Refusal, match="at most 3 invitations"):
        await table.invite("SPECTATOR")
    await table.call("AssignCombatants", participant_id=player.caller.id, combatant_ids=["ada"])
    await table.call("Revoke", participant_id=player.caller.id)
    assert player.revoked
    assert read == {player.caller.id}
