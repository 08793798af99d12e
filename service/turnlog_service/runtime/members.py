"""A campaign's members, as `Participants`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from google.protobuf.message import Message

from turnlog.v1 import access_pb2 as pb
from turnlog_service.campaign import members
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import Refusal
from turnlog_service.runtime import quota
from turnlog_service.runtime.access import Grant, token_from, token_hash
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.encounter import events_of, new_id
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.participants import end_token
from turnlog_service.runtime.reporting import with_aftermath
from turnlog_service.runtime.requests import RequestId


class Members:
    def __init__(self, node: Node, campaign: LiveCampaign, grant: Grant) -> None:
        self._node, self._campaign, self._grant = node, campaign, grant

    def _one(self, member_id: str) -> pb.Participant:
        shown = pb.Participant(campaign_id=self._campaign.id)
        shown.MergeFrom(members.find(self._campaign.state.records, member_id))
        return shown

    async def listing(self) -> pb.ListParticipantsResponse:
        return pb.ListParticipantsResponse(participants=map(self._one, self._campaign.state.records.members))

    async def _check_room(self) -> None:
        """Each change is a revision, and there is no end to them. Only a revocation needs no room."""
        await quota.check_room(self._node.store, self._campaign.row.account_id)

    async def _change(self, request: Message, act: Callable[[Table], None]) -> None:
        caller = self._grant.caller
        write = self._campaign.enact(caller, RequestId(caller, new_id(), request), act)
        await with_aftermath(self._node, self._campaign, write)

    async def _link(
        self, request: pb.InviteRequest | pb.ReplaceLinkRequest, act: Callable[[Table], None]
    ) -> tuple[pb.Participant, str]:
        caller, campaign = self._grant.caller, self._campaign
        await self._check_room()
        request_id = RequestId(caller, request.request_id, request)
        # Derived, so that a repeat gives the same token although only its hash is stored.
        token = token_from(campaign.secret(f"link:{self._node.access.signed(request_id.key).hex()}"))
        committed = await with_aftermath(
            self._node, campaign, campaign.enact(caller, request_id, act, link=token_hash(token))
        )
        assert committed is not None
        return self._one(events_of(committed.body)[0].member_set.member.id), token

    async def invite(self, request: pb.InviteRequest) -> tuple[pb.Participant, str]:
        return await self._link(request, partial(members.invite, request=request))

    async def replace_link(self, request: pb.ReplaceLinkRequest) -> tuple[pb.Participant, str]:
        return await self._link(request, partial(members.replace_link, member_id=request.participant_id))

    async def assign(self, request: pb.AssignCombatantsRequest) -> pb.Participant:
        await self._check_room()
        assign = partial(
            members.assign, member_id=request.participant_id, combatant_ids=request.combatant_ids
        )
        await self._change(request, assign)
        return self._one(request.participant_id)

    async def revoke(self, request: pb.RevokeRequest) -> pb.Participant:
        # After an import, a member has no token to end.
        await end_token(self._node, self._campaign.id, request.participant_id)
        shown = self._one(request.participant_id)
        # The token has ended even if the log has no room to say so, as on a full disk.
        with suppress(Refusal):
            await self._change(request, partial(members.revoke, member_id=request.participant_id))
        shown.revoked = True
        return shown
