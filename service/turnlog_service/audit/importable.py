"""What an archive must keep to, besides verifying, before a server takes it in. Anyone can write one."""

import re

from turnlog.v1.access_pb2 import ROLE_UNSPECIFIED, Participant
from turnlog_service.audit.archive import Damaged
from turnlog_service.audit.entries import Sealed
from turnlog_service.audit.replay import ArchiveFold
from turnlog_service.audit.verify import Verifier
from turnlog_service.campaign import library, members
from turnlog_service.campaign.evolve import records_after
from turnlog_service.campaign.state import Campaign, CampaignRecords
from turnlog_service.encounter import limits
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Encounter
from turnlog_service.refusal import invalid, over_limit
from turnlog_service.systems import registry
from turnlog_service.views.campaign import campaign_view
from turnlog_service.views.knowledge import GAME_MASTER, SPECTATOR

# No account has such an id, so no member can pass for one.
_MEMBER_ID = re.compile("[0-9a-f]{12}")


def _check_size(state: Encounter, records: CampaignRecords) -> None:
    for count, most, what in (
        (len(state.fight.combatants), limits.MAX_COMBATANTS, "combatants"),
        (len(records.members), members.MAX_MEMBERS, "members"),
        (len(records.library), library.MAX_CREATURES, "creatures in its library"),
    ):
        if count > most:
            raise over_limit(f"A log may have at most {most:,} {what}.", "This archive has more.", limit=most)
    # The request that fills a log may pass the limit, and so may the one that ends it.
    if state.sequence > limits.MAX_EVENTS + 2 * limits.MAX_EVENTS_IN_REQUEST:
        raise over_limit(f"A log may hold at most {limits.MAX_EVENTS:,} events.", "This archive has more.")


def _check_member(member: Participant, revision: int) -> None:
    fits = member.role == ROLE_UNSPECIFIED if member.waiting else member.role in members.ROLE_NAMES
    if not (fits and _MEMBER_ID.fullmatch(member.id)) or member.account:
        raise Damaged(revision, "it has a member whose id or role no member can have")
    limits.name(member.name)
    limits.external_ids(member.external_ids)


class ImportFold:
    """Gives the state that a server would hold after each revision."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier, self._fold, self._records = verifier, ArchiveFold(verifier), CampaignRecords()

    @property
    def rules(self) -> Rules:
        return self._fold.rules

    def apply(self, sealed: Sealed) -> Encounter:
        self._fold.apply(sealed)
        state = self._fold.state
        if self._verifier.created.campaign:
            try:
                self._records = records_after(self._records, sealed.events)
            except KeyError:
                raise Damaged(sealed.revision, "its events cannot be replayed") from None
            state = Campaign.of(state, self._records)
        _check_size(state, self._records)
        if sealed.revision == self._verifier.header.revisions:
            self._check_end(state)
        return state

    def _check_end(self, state: Encounter) -> None:
        system_id = self._verifier.created.system_id
        if not system_id.isprintable() or not 0 < len(system_id) <= limits.MAX_NAME:
            raise invalid("UNKNOWN_SYSTEM", "The archive names no system.", "Get a fresh export.")
        limits.external_ids(state.fight.external_ids)
        for member in self._records.members.values():
            _check_member(member, state.revision)
        for caller in (GAME_MASTER, SPECTATOR) if system_id in registry.installed() else ():
            self._fold.view(caller)
            try:
                if isinstance(state, Campaign):
                    campaign_view(caller, "", state)
            except Exception:
                raise Damaged(state.revision, "the campaign after it cannot be shown") from None
