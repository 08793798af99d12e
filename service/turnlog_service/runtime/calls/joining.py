"""The calls with which a newcomer, who has no token yet, asks to join a campaign."""

import hmac
from functools import partial
from hashlib import sha256

from turnlog.v1 import campaign_calls_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.turn_pb2 import Option
from turnlog_service.campaign import members
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Caller
from turnlog_service.log.streams import CAMPAIGN
from turnlog_service.refusal import invalid, not_found
from turnlog_service.runtime import quota
from turnlog_service.runtime.access import Grant, token_from, token_hash
from turnlog_service.runtime.calls.campaigns import participant_in
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.reporting import with_aftermath
from turnlog_service.runtime.requests import RequestId

# Whoever guesses a newcomer's request id gets their token.
_SHORTEST_REQUEST_ID = 16


class JoiningCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    async def _campaign(self, code: str) -> LiveCampaign:
        code, campaign_id = code.strip(), code.strip().partition("-")[0]
        row = await self._node.store.directory.find(campaign_id) if campaign_id.isalnum() else None
        if row and row.kind == CAMPAIGN and isinstance(campaign := await self._node.open(row), LiveCampaign):
            if campaign.may_be_behind:
                await campaign.catch_up()
            right = await campaign.join_code()
            if right and hmac.compare_digest(code.encode(), right.encode()):
                return campaign
        raise not_found(
            "BAD_JOIN_CODE", "This code no longer lets anyone in.", "Ask the game master to show it again."
        )

    async def get_join_offer(self, request: pb.GetJoinOfferRequest, grant: Grant) -> pb.GetJoinOfferResponse:
        state = (await self._campaign(request.code)).state
        free = members.unplayed(state.fight, state.records)
        characters = [Option(id=who.id, label=who.name, combatant_id=who.id) for who in free]
        return pb.GetJoinOfferResponse(name=state.fight.name, characters=characters)

    async def ask_to_join(self, request: pb.AskToJoinRequest, grant: Grant) -> pb.AskToJoinResponse:
        campaign = await self._campaign(request.code)
        if len(request.request_id) < _SHORTEST_REQUEST_ID:
            cause = f"request_id must have at least {_SHORTEST_REQUEST_ID} characters here."
            raise invalid("BAD_REQUEST_ID", cause, "Send a random one.")
        # The log keeps only a hash of the request id, so that nobody who reads it can make the token.
        hashed = sha256(request.request_id.encode()).hexdigest()
        token = token_from(campaign.secret(f"newcomer:{request.request_id}"))
        caller = Caller(
            token_hash(token).hex()[:12], limits.required_name(request.name, "Your name"), ROLE_PLAYER
        )
        await quota.check_room(self._node.store, campaign.row.account_id, by_player=True)
        ask = partial(members.ask_to_join, combatant_ids=request.combatant_ids)
        write = campaign.enact(caller, RequestId(caller, hashed, request), ask, link=token_hash(token))
        await with_aftermath(self._node, campaign, write)
        return pb.AskToJoinResponse(participant=participant_in(campaign, caller), token=token)
