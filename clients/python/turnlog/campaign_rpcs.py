"""A plan for each RPC of campaigns and accounts."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from turnlog.arguments import Form, Several, form, several
from turnlog.changes import apply_change
from turnlog.plans import Step, knock, pages, whole, with_request_id
from turnlog.v1 import access_pb2 as access
from turnlog.v1 import campaign_calls_pb2 as pb
from turnlog.v1.command_pb2 import Command, Settings
from turnlog.v1.view_pb2 import View


def _campaign(response: Any) -> list[pb.CampaignView]:
    return [response.campaign]


def create_campaign(
    system_id: str,
    name: str = "",
    *,
    options: Form | None = None,
    ruleset_id: str = "",
    ruleset_options: Form | None = None,
    settings: Settings | None = None,
    commands: Iterable[Command] = (),
    external_ids: Mapping[str, str] | None = None,
    request_id: str = "",
) -> Step[pb.CampaignView]:
    """Makes a campaign. Commands for its party take its `campaign_id` where an encounter's id goes."""
    request = with_request_id(
        pb.CreateCampaignRequest,
        request_id,
        system_id=system_id,
        name=name,
        options=form(options),
        ruleset_id=ruleset_id,
        ruleset_options=form(ruleset_options),
        settings=settings,
        commands=commands,
        external_ids=external_ids,
    )
    return Step(request, _campaign)


def get_campaign(
    campaign_id: str, *, as_spectator: bool = False, as_member_id: str = ""
) -> Step[pb.CampaignView]:
    """Its party, members and fights."""
    request = pb.GetCampaignRequest(
        campaign_id=campaign_id, as_spectator=as_spectator, as_member_id=as_member_id
    )
    return Step(request, _campaign)


def list_campaigns(*, page_size: int = 0, account_id: str = "") -> Iterator[Step[pb.CampaignSummary]]:
    """Every campaign of the account, newest first."""
    return pages(pb.ListCampaignsRequest(page_size=page_size, account_id=account_id), "campaigns")


def watch_campaign(
    campaign_id: str, *, as_spectator: bool = False
) -> Iterator[Step[pb.WatchCampaignResponse]]:
    """The campaign and its running fight, now and after each change, through restarts of the server.

    Each answer has either a `campaign` or a `fight`.
    """
    campaign, fight = pb.CampaignView(), View()

    def take(response: pb.WatchCampaignResponse) -> Iterator[pb.WatchCampaignResponse]:
        nonlocal campaign, fight
        if response.HasField("fight_change"):
            response = pb.WatchCampaignResponse(fight=apply_change(fight, response.fight_change))
        # A resumed stream opens with the present views, which the caller may have already.
        if response.HasField("fight") and response.fight != fight:
            fight = deepcopy(response.fight)
            yield response
        elif response.HasField("campaign") and response.campaign != campaign:
            campaign = deepcopy(response.campaign)
            # A fight that the group comes back to is given again, even if it has not changed.
            if campaign.running_id != fight.encounter_id:
                fight = View()
            yield response

    yield knock()
    request = pb.WatchCampaignRequest(campaign_id=campaign_id, as_spectator=as_spectator, changes=True)
    yield Step(request, take, endless=True)


def delete_campaign(campaign_id: str) -> Step[None]:
    """Removes a campaign and its fights for good."""
    return Step(pb.DeleteCampaignRequest(campaign_id=campaign_id), lambda response: [None], slow=True)


def move_encounter(encounter_id: str, campaign_id: str, *, adopt_characters: bool = False) -> Step[View]:
    """Moves a fight into a campaign, for good."""
    request = pb.MoveEncounterRequest(
        encounter_id=encounter_id, campaign_id=campaign_id, adopt_characters=adopt_characters
    )
    return Step(request, lambda response: [response.view])


def find_external_id(program: str, external_id: str) -> Step[list[pb.ExternalIdMatch]]:
    """The campaigns, members and fights that have an id in another program."""
    request = pb.FindExternalIdRequest(program=program, external_id=external_id)
    return Step(request, lambda response: [list(response.matches)])


def replace_link(
    campaign_id: str, participant_id: str, *, request_id: str = ""
) -> Step[access.ReplaceLinkResponse]:
    """Gives a member a new token, which ends the old one."""
    fields = {"campaign_id": campaign_id, "participant_id": participant_id}
    return Step(with_request_id(access.ReplaceLinkRequest, request_id, **fields), whole)


def get_join_offer(code: str) -> Step[pb.GetJoinOfferResponse]:
    """The campaign that a join code is for, and its characters that nobody plays."""
    return Step(pb.GetJoinOfferRequest(code=code), whole)


def ask_to_join(
    code: str, name: str, combatant_ids: Several = (), *, request_id: str = ""
) -> Step[pb.AskToJoinResponse]:
    """Gives a token, which works once the game master has let its holder in."""
    fields = {"code": code, "name": name, "combatant_ids": several(combatant_ids)}
    return Step(with_request_id(pb.AskToJoinRequest, request_id, **fields), whole)


def create_account(
    name: str, *, logs: int = 0, megabytes: int = 0, request_id: str = ""
) -> Step[access.CreateAccountResponse]:
    """Makes an account for another game master, with a quota."""
    quota = access.Quota(logs=logs, megabytes=megabytes)
    return Step(with_request_id(access.CreateAccountRequest, request_id, name=name, quota=quota), whole)


def list_accounts() -> Step[list[access.Account]]:
    """The accounts, with what they store."""
    return Step(access.ListAccountsRequest(), lambda response: [list(response.accounts)])


def update_account(
    account_id: str,
    *,
    name: str = "",
    logs: int = 0,
    megabytes: int = 0,
    revoke: bool = False,
    new_token: bool = False,
    request_id: str = "",
) -> Step[access.UpdateAccountResponse]:
    """Changes an account. What is left out stays."""
    fields = {"account_id": account_id, "name": name, "revoke": revoke, "new_token": new_token}
    quota = access.Quota(logs=logs, megabytes=megabytes)
    return Step(with_request_id(access.UpdateAccountRequest, request_id, quota=quota, **fields), whole)
