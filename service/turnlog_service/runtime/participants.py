"""What a fight's guests and a campaign's members have in common: a game master lets them in and out."""

from collections.abc import Awaitable
from typing import Protocol

from turnlog.v1 import access_pb2 as pb
from turnlog_service.log.access import ParticipantRow
from turnlog_service.log.shielding import shielded
from turnlog_service.runtime.node import Node


class Participants(Protocol):
    """Those of one stream, for one call of a game master. `Guests` are rows in the store, and `Members` are
    events in their campaign's log."""

    async def invite(self, request: pb.InviteRequest) -> tuple[pb.Participant, str]:
        """Gives the new participant and their token."""

    async def listing(self) -> pb.ListParticipantsResponse: ...

    async def assign(self, request: pb.AssignCombatantsRequest) -> pb.Participant: ...

    async def revoke(self, request: pb.RevokeRequest) -> pb.Participant: ...


async def change_token(node: Node, stream_id: str, write: Awaitable[None]) -> None:
    """Makes a write to a token's row, and brings the tokens in use up to date with it."""

    async def whole() -> None:
        try:
            await write
        finally:
            await node.participants_changed(stream_id)

    # A caller who gives up must not leave a revoked token working in memory.
    await shielded(whole())


async def end_token(node: Node, stream_id: str, participant_id: str) -> ParticipantRow | None:
    """Gives its row, or None if nobody with that id has a token."""
    if (row := await node.store.access.by_id(stream_id, participant_id)) is None:
        return None
    await change_token(node, stream_id, node.store.access.revoke(row))
    return row._replace(revoked=True)
