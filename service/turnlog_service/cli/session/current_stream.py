"""Which fight or campaign a command is about.

A game master has a current encounter and a current campaign. Everyone else in a campaign follows the group:
into the running fight, and between fights to the party, which has the campaign's id.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from turnlog import Client, TurnlogError, names
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_OWNER, Participant
from turnlog.v1.campaign_calls_pb2 import CampaignView
from turnlog.v1.campaign_pb2 import FIGHT_STATUS_PAST, FIGHT_STATUS_PREPARED, FightListing
from turnlog_service.cli.arguments.options import THE_PARTY
from turnlog_service.cli.session.memory import Memory
from turnlog_service.refusal import invalid, not_now, quoted

_ID = re.compile("[0-9a-f]{16}")


def pick_id(typed: str, known: dict[str, str], what: str) -> str:
    """`known` has the names by id. Two may have one name, so a refusal shows the ids."""
    found = names.matches(typed, known, lambda key: [known[key]])
    found = found or [key for key in known if typed and key.startswith(typed)]
    if len(found) > 1:
        candidates = names.listed(f"{known[key]} ({key})" for key in found)
        raise invalid("AMBIGUOUS_NAME", f"{quoted(typed)} fits {candidates}.", "Type more, or an id.")
    return found[0] if found else names.pick(typed, known, what, lambda key: [known[key]])


def listing_in(campaign: CampaignView, encounter_id: str) -> FightListing:
    """An empty one, if that is none of its fights."""
    return next((one for one in campaign.fights if one.encounter_id == encounter_id), FightListing())


class CurrentStream:
    def __init__(
        self,
        client: Client,
        memory: Memory,
        keep: Callable[[], None],
        address: str,
        encounter: str,
        campaign: str,
    ) -> None:
        self._client, self._memory, self._keep, self._address = client, memory, keep, address
        # As they were typed after --encounter and --campaign.
        self.named_encounter, self.named_campaign = encounter, campaign

    @cached_property
    def caller(self) -> Participant:
        return self._client.get_caller()

    @property
    def follows(self) -> bool:
        """True for a campaign's players and spectators, who have no current encounter."""
        return bool(self.caller.campaign_id) and self.caller.role != ROLE_GAME_MASTER

    @property
    def _key(self) -> str:
        """Several tokens may be used with one data folder."""
        return self._address if self.caller.role == ROLE_OWNER else f"{self._address} {self.caller.id}"

    @property
    def current_id(self) -> str:
        return "" if self.follows else self._memory.encounters.get(self._key, "")

    def remember(self, encounter_id: str, campaign_id: str = "") -> None:
        """Makes an encounter or a party current, and with it any campaign that is given."""
        self._memory.encounters[self._key] = encounter_id
        if campaign_id:
            self._memory.campaigns[self._key] = campaign_id
        self._keep()

    def forget(self, campaign_id: str) -> None:
        """After its deletion."""
        for current in (self._memory.encounters, self._memory.campaigns):
            if current.get(self._key) == campaign_id:
                del current[self._key]
        self._keep()

    def find_campaign(self, typed: str) -> str:
        """The id for a name, a part of one, or an id."""
        if _ID.fullmatch(typed):
            return typed
        own = self.caller.campaign_id
        found = [self._client.get_campaign(own)] if own else self._client.list_campaigns(page_size=500)
        return pick_id(typed, {one.campaign_id: one.name for one in found}, "campaign")

    @cached_property
    def campaign_id(self) -> str:
        """The one named by --campaign, or else the token's own, or else the current one. It may be empty."""
        if self.named_campaign:
            return self.find_campaign(self.named_campaign)
        return self.caller.campaign_id or self._memory.campaigns.get(self._key, "")

    @cached_property
    def campaign(self) -> CampaignView:
        """For a command that needs one. A fight named by --encounter stands for its own."""
        campaign_id = self.campaign_id
        if self.named_encounter.casefold() not in ("", "party", THE_PARTY) and not self.named_campaign:
            campaign_id = self._client.get_encounter(self.find_encounter(self.named_encounter)).campaign_id
            if not campaign_id:
                raise not_now("NO_CAMPAIGN", "That encounter is in no campaign.", "Leave out --encounter.")
        if self.caller.encounter_id:
            cause = "This token is for one fight, and not for a campaign."
            raise not_now("NO_CAMPAIGN", cause, "Ask the game master for a member's link.")
        if not campaign_id:
            way_out = "Make one with `turnlog campaign new`, or pick one with `turnlog campaign use`."
            raise not_now("NO_CAMPAIGN", "No campaign is current.", way_out)
        campaign = self._client.get_campaign(campaign_id)
        if (joined := self._memory.memberships.get(campaign_id)) and joined.campaign != campaign.name:
            joined.campaign = campaign.name
            self._keep()
        return campaign

    def find_encounter(self, typed: str) -> str:
        """The id for a name, a part of one, or an id. In a campaign, "party" means its party."""
        if _ID.fullmatch(typed):
            return typed
        if typed == THE_PARTY:
            return self.campaign.campaign_id
        if typed.casefold() == "party" and self.campaign_id:
            return self.campaign_id
        if own := self.caller.encounter_id:
            return pick_id(typed, {own: self._client.get_encounter(own).name}, "encounter")
        if self.caller.campaign_id or self.named_campaign:
            fights = self._client.get_campaign(self.campaign_id).fights
            return pick_id(typed, {one.encounter_id: one.name for one in fights}, "fight")
        found = self._client.list_encounters(page_size=500)
        return pick_id(typed, {one.encounter_id: one.name for one in found}, "encounter")

    def find_prepared(self, typed: str) -> str:
        """As `find_encounter`, but the campaign's prepared fights come first: past ones may have their
        names."""
        fights = self.campaign.fights if self.campaign_id and not self.named_encounter else ()
        prepared = {one.encounter_id: one.name for one in fights if one.status == FIGHT_STATUS_PREPARED}
        fits = names.matches(typed, prepared.values(), lambda name: [name])
        return pick_id(typed, prepared, "fight") if fits else self.find_encounter(typed)

    @cached_property
    def group(self) -> CampaignView | None:
        """The campaign that the command is in, unless it names an encounter or the current one is
        elsewhere."""
        if self.named_encounter or self.caller.encounter_id or not self.campaign_id:
            return None
        if self.named_campaign or self.caller.campaign_id or self.current_id in ("", self.campaign_id):
            return self.campaign
        # A campaign that is gone or damaged must not keep anyone from their other fights.
        with suppress(TurnlogError):
            return self.campaign if listing_in(self.campaign, self.current_id).status else None
        return None

    @cached_property
    def looked_at(self) -> str:
        """For a command about a fight as a whole, which stays with it after its end."""
        if self.named_encounter:
            return self.find_encounter(self.named_encounter)
        if self.group and not listing_in(self.group, self.current_id).status:
            return self.group.running_id or self.group.campaign_id
        if not (chosen := self.caller.encounter_id or self.current_id):
            message = "No encounter is current. Make one with `turnlog new`, or pick one with `turnlog use`."
            raise not_now("NO_ENCOUNTER", message)
        return chosen

    @cached_property
    def played_in(self) -> str:
        """For a command of play, which goes on to where the group is once a campaign's fight has ended."""
        if not self.group or (ended := listing_in(self.group, self.looked_at)).status != FIGHT_STATUS_PAST:
            return self.looked_at
        running = listing_in(self.group, self.group.running_id)
        if running.status and running.since_ms < ended.since_ms:
            # That one may well be another table's.
            cause = f"{quoted(ended.name)} has ended, and {quoted(running.name)} is still running."
            raise not_now("WHICH_FIGHT", cause, "Pick that with `turnlog use`, or add `-e party`.")
        return running.encounter_id or self.group.campaign_id

    def leads_to(self, party_id: str) -> bool:
        """Whether commands of play go to that party by themselves."""
        group = self.group
        between_fights = group and not group.running_id and group.campaign_id == party_id
        return bool(between_fights) and self.played_in == party_id

    def check_undo_is_clear(self) -> None:
        """The last thing done here and the last thing done at the table may be in two logs."""
        if not (self.group and self.group.running_id and self.current_id):
            return
        if listing_in(self.group, self.current_id).status in (0, FIGHT_STATUS_PAST):
            running = listing_in(self.group, self.group.running_id)
            cause = f"{quoted(running.name)} is running, but your last command was not in it."
            raise not_now("WHICH_FIGHT", cause, "Say which you mean with -e NAME or `-e party`.")

    def went_to(self, encounter_id: str) -> None:
        """After a write: if it has followed the group, `undo` and `log` must follow too."""
        if self.group and not self.follows and encounter_id != self.current_id:
            ids = ("", self.group.campaign_id, *(one.encounter_id for one in self.group.fights))
            if not self.named_campaign or self.current_id in ids:
                self.remember(encounter_id, self.group.campaign_id)
