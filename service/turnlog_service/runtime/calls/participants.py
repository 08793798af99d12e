"""The calls that let people in and out."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from turnlog.v1 import access_pb2 as pb
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.guests import Guests
from turnlog_service.runtime.members import Members
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.participants import Participants


class ParticipantCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    @asynccontextmanager
    async def _participants(self, grant: Grant, stream_id: str) -> AsyncIterator[Participants]:
        stream = await self._node.current(grant, stream_id)
        grant.check_game_master()
        async with stream.inviting:
            grant.check_valid()
            if isinstance(stream, LiveCampaign):
                yield Members(self._node, stream, grant)
            else:
                yield Guests(self._node, stream, grant)

    async def get_caller(self, request: pb.GetCallerRequest, grant: Grant) -> pb.GetCallerResponse:
        caller = grant.caller
        participant = pb.Participant(
            id=caller.id,
            name=caller.name,
            role=caller.role,
            encounter_id="" if grant.campaign_id else grant.stream_id,
            campaign_id=grant.campaign_id,
            account=bool(grant.account_id),
            waiting=not caller.role,
            combatant_ids=sorted(caller.combatant_ids),
        )
        return pb.GetCallerResponse(
            participant=participant,
            public_url=self._node.public_url,
            public_grpc_address=self._node.public_grpc_address,
        )

    async def invite(self, request: pb.InviteRequest, grant: Grant) -> pb.InviteResponse:
        async with self._participants(grant, request.encounter_id) as participants:
            invited, token = await participants.invite(request)
            return pb.InviteResponse(participant=invited, token=token)

    async def list_participants(
        self, request: pb.ListParticipantsRequest, grant: Grant
    ) -> pb.ListParticipantsResponse:
        async with self._participants(grant, request.encounter_id) as participants:
            return await participants.listing()

    async def assign_combatants(
        self, request: pb.AssignCombatantsRequest, grant: Grant
    ) -> pb.AssignCombatantsResponse:
        async with self._participants(grant, request.encounter_id) as participants:
            return pb.AssignCombatantsResponse(participant=await participants.assign(request))

    async def revoke(self, request: pb.RevokeRequest, grant: Grant) -> pb.RevokeResponse:
        async with self._participants(grant, request.encounter_id) as participants:
            return pb.RevokeResponse(participant=await participants.revoke(request))

    async def replace_link(self, request: pb.ReplaceLinkRequest, grant: Grant) -> pb.ReplaceLinkResponse:
        campaign = await self._node.campaign(grant, request.campaign_id)
        grant.check_game_master()
        member, token = await Members(self._node, campaign, grant).replace_link(request)
        return pb.ReplaceLinkResponse(participant=member, token=token)
