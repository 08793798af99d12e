"""A live campaign. It is a live encounter, whose fight is the party, with its records beside it."""

import hmac
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from msgspec.structs import replace

from turnlog.v1.access_pb2 import Participant
from turnlog.v1.campaign_calls_pb2 import CampaignView
from turnlog_service.campaign.commands import BETWEEN_FIGHTS
from turnlog_service.campaign.evolve import records_after
from turnlog_service.campaign.state import Campaign, CampaignRecords
from turnlog_service.encounter.engine.decide import Context, Decision
from turnlog_service.encounter.engine.replay import Replay
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.log.streams import CAMPAIGN, StreamRow
from turnlog_service.runtime.encounter import EncounterReducer, LiveEncounter, events_of
from turnlog_service.runtime.history import StateAt
from turnlog_service.runtime.stream import Draft
from turnlog_service.views.campaign import campaign_view, seats_of
from turnlog_service.views.prompts import NO_SEATS, Seats
from turnlog_service.wire import as_field

# Past this many fights, members and creatures, its view is made in the background.
_FEW_RECORDS = 150


def records_of(state: Encounter) -> CampaignRecords:
    return state.records if isinstance(state, Campaign) else CampaignRecords()


def with_records(before: Encounter, decision: Decision) -> Decision:
    records = records_after(records_of(before), decision.events)
    return replace(decision, state=Campaign.of(decision.state, records))


class CampaignReducer(EncounterReducer):
    state_type = Campaign

    def replay(self, start: Encounter, targets: Iterable[int]) -> Callable[[bytes], Encounter]:
        party, records = Replay(self._system, targets, start), records_of(start)

        def apply(body: bytes) -> Encounter:
            nonlocal records
            events = events_of(body)
            records = records_after(records, events)
            return Campaign.of(party.apply(events, len(body)), records)

        return apply


@cache
def _reducer(kind: str, system_id: str) -> EncounterReducer:
    return (CampaignReducer if kind == CAMPAIGN else EncounterReducer)(system_id)


def reducer_for(row: StreamRow) -> EncounterReducer:
    return _reducer(row.kind, row.system_id)


class LiveCampaign(LiveEncounter):
    _known_members: Mapping[str, Participant] | None = None
    _players = NO_SEATS
    # The `CampaignRecords.opened` that was last asked about, and its code.
    _join_code = (0, "")

    @property
    def state(self) -> Campaign:
        assert isinstance(self.now.state, Campaign)
        return self.now.state

    def seats(self) -> Seats:
        """The same object for as long as the same members play the same characters."""
        if (members := self.state.records.members) is not self._known_members:
            fresh, self._known_members = seats_of(self.id, self.state.records), members
            self._players = self._players if fresh == self._players else fresh
        return self._players

    def _context(self, caller: Caller, now: StateAt[Encounter]) -> Context:
        return replace(super()._context(caller, now), commands=BETWEEN_FIGHTS)

    def _seal(
        self, now: StateAt[Encounter], decision: Decision, links: Mapping[str, bytes] | None = None
    ) -> Draft[Encounter]:
        return super()._seal(now, with_records(now.state, decision), links)

    def secret(self, purpose: str) -> bytes:
        """Only this server can make it, and it is the same each time."""
        return hmac.digest(self.row.master_seed, purpose.encode(), "sha256")

    async def join_code(self) -> str:
        """Empty while it is closed."""
        while (opened := self.state.records.opened) != self._join_code[0]:
            salt = await self._store.directory.join_code_salt(self.id) if opened else None
            secret = self.secret(f"join code:{opened}{salt}").hex()[:24]
            self._join_code = (opened, "" if salt is None else f"{self.id}-{secret}")
        return self._join_code[1]

    async def campaign_view(self, caller: Caller, you: Participant) -> bytes:
        """A serialized `CampaignView` of the present."""
        code = await self.join_code()
        now, state = self.now, self.state
        if not caller.role:
            return CampaignView(campaign_id=self.id, name=state.fight.name, you=you).SerializeToString()

        def draw() -> bytes:
            view = campaign_view(caller, self.id, state)
            view.you.CopyFrom(you)
            view.join_code = code
            return view.SerializeToString()

        small = (
            len(state.records.fights) + len(state.records.members) + len(state.records.library)
            <= _FEW_RECORDS
        )
        drawn = draw() if small else await self.lane.run(draw)
        return drawn + as_field(CampaignView.PARTY_FIELD_NUMBER, await self.view(caller, now))
