"""Whose eyes and hands a request is for, when a game master sends it for a member."""

from turnlog_service.campaign import members
from turnlog_service.encounter.state import Caller
from turnlog_service.refusal import denied, invalid
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.node import Node


async def as_member(node: Node, grant: Grant, stream: LiveEncounter, member_id: str) -> Caller:
    grant.check_game_master()
    campaign = await node.campaign_of(stream)
    if campaign is None:
        raise invalid("CAMPAIGN_ONLY", "Only a campaign has members to act for.", "Leave out as_member_id.")
    if not grant.reaches(campaign.row):
        cause = "A guest of one fight cannot act for the campaign's members."
        raise denied("GAME_MASTER_ONLY", cause, "Ask to be made a game master of the campaign.")
    if campaign.may_be_behind:
        await campaign.catch_up()
    member = members.find(campaign.state.records, member_id)
    if member.revoked or member.waiting:
        raise denied("NOT_ADMITTED", f"{member.name} is no member at present.", "Let them in first.")
    caller = members.caller_of(member, via=grant.caller.name)
    await node.check_known_to(caller, stream)
    return caller
