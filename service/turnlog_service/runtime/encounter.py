"""A live encounter: the command loop of `stream.py`, with an encounter's rules and views."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from turnlog.v1.command_pb2 import Command
from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import ParsedRevision, Revision
from turnlog.v1.view_pb2 import View
from turnlog_service import games
from turnlog_service.dice.sources import CommittedSeeds
from turnlog_service.encounter.checks import budget
from turnlog_service.encounter.engine.decide import Context, Decision, decide, enact, only_ends
from turnlog_service.encounter.engine.replay import Replay, restores
from turnlog_service.encounter.engine.undo import needs_past
from turnlog_service.encounter.request_context import Party
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Caller, Encounter, Fight
from turnlog_service.encounter.table import Table
from turnlog_service.log import chain
from turnlog_service.log.database import Statement
from turnlog_service.log.snapshots import SnapshotCodec, fingerprint
from turnlog_service.log.store import Store
from turnlog_service.log.streams import StreamRow
from turnlog_service.refusal import Code, Refusal, over_limit
from turnlog_service.runtime import indexes, quota
from turnlog_service.runtime.background import Lane, in_background
from turnlog_service.runtime.history import Committed, History, StateAt
from turnlog_service.runtime.requests import RequestId
from turnlog_service.runtime.stream import Draft, LiveStream
from turnlog_service.systems import registry
from turnlog_service.views import view as views
from turnlog_service.views.cache import ViewCache
from turnlog_service.views.history import disclose
from turnlog_service.views.knowledge import Knowledge, audience
from turnlog_service.views.prompts import NO_SEATS, Seats

_log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_STORED_BYTES = 500_000_000
# Past these sizes, work can take more than a few milliseconds, and so goes to the background.
_SMALL_FIGHT, _FEW_COMMANDS, _FEW_TARGETS, _SMALL_BYTES = 150, 4, 12, 8_000


def new_id() -> str:
    """Opaque, so that ids say nothing of what lies between them."""
    return secrets.token_hex(6)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def events_of(body: bytes) -> Sequence[Event]:
    return ParsedRevision.FromString(body).events[:]


class EncounterReducer:
    state_type: type[Encounter] = Encounter

    def __init__(self, system_id: str) -> None:
        self._system = registry.for_replay(system_id)
        self.initial = self.state_type()
        self.snapshots = SnapshotCodec(StateAt[self.state_type], fingerprint([type(self._system)]))  # type: ignore[name-defined]

    def replay(self, start: Encounter, targets: Iterable[int]) -> Callable[[bytes], Encounter]:
        apply, parse = Replay(self._system, targets, start).apply, ParsedRevision.FromString
        return lambda body: apply(parse(body).events[:], len(body))


def check_playable(fight: Fight) -> None:
    games.check_installed(fight.system_id, fight.ruleset_id)


def context_for(store: Store, row: StreamRow, rules: Rules, caller: Caller, fight: Fight) -> Context:
    dice, knowledge = CommittedSeeds(row.master_seed, store.run, new_id), Knowledge(caller, fight)
    return Context(
        rules=rules, caller=caller, knowledge=knowledge, time_ms=now_ms(), new_id=new_id, dice=dice
    )


def sealed(
    row: StreamRow,
    before: StateAt[Encounter],
    decision: Decision,
    cache: ViewCache,
    links: Mapping[str, bytes] | None = None,
) -> Draft[Encounter]:
    state, events = decision.state, decision.events
    record = cache.public_record(before.state.fight, state.fight, events)
    body, head = chain.seal(before.head, before.revision + 1, events, record)
    if (spent := budget.spent_after(before.state.spent, events[0], len(body))) is not state.spent:
        state = replace(state, spent=spent)
    also = indexes.statements(row, before, state, before.size + len(body), links)
    return Draft(state, body, head, restores(events[0]), also)


def shown(committed: Committed[Encounter], caller: Caller) -> Revision:
    before, after, body = committed.before, committed.after, committed.body
    events = disclose(caller, before.state.fight, after.state.fight, events_of(body), chain.digests_of(body))
    return Revision(revision=after.revision, head=after.head.hex(), events=events)


def _may_be_long(command: Command) -> bool:
    kind = command.WhichOneof("kind")
    if kind == "use_action":
        use = command.use_action
        return bool(use.group) or len(use.actor_ids) + len(use.target_ids) > _FEW_TARGETS
    return kind == "add_combatants"


class _NothingHappened(Exception):
    """There is no revision to store."""


class LiveEncounter(LiveStream[Encounter]):
    def __init__(
        self, store: Store, row: StreamRow, history: History[Encounter], lane: Lane, now: StateAt[Encounter]
    ) -> None:
        super().__init__(store, row, history, lane, now)
        self.rules = games.rules_of(now.state.fight)
        # Held while the past is read for a caller, since each such read takes memory.
        self.reading = asyncio.Lock()
        # Held while its invitations are read or changed, since that goes through all of them.
        self.inviting = asyncio.Lock()
        self._views = ViewCache(self.rules, row.id)
        # Gives the campaign that it is in, and who plays whom there. The node sets it.
        self.find_seats: Callable[[], Seats] = lambda: NO_SEATS
        # What the views were last told. None until the first is asked for.
        self._seats: Seats | None = None
        # What `row` and the account's quota were last checked against.
        self._moves, self._size_step = 0, -1
        # The revision last shown, and each audience's copy of it.
        self._shown: tuple[Committed[Encounter] | None, dict[Hashable, Revision]] = (None, {})

    def is_large(self, state: Encounter) -> bool:
        return len(state.fight.combatants) + len(state.fight.effects) > _SMALL_FIGHT

    async def learn_campaign(self) -> None:
        """The log says that the fight was moved, and the directory says where to on this server."""
        if (moves := self.now.state.fight.moves) != self._moves:
            self.row, self._moves = await self._store.directory.find(self.id) or self.row, moves

    def _context(self, caller: Caller, now: StateAt[Encounter]) -> Context:
        return context_for(self._store, self.row, self.rules, caller, now.state.fight)

    def _seal(
        self, now: StateAt[Encounter], decision: Decision, links: Mapping[str, bytes] | None = None
    ) -> Draft[Encounter]:
        return sealed(self.row, now, decision, self._views, links)

    def _decide(
        self,
        caller: Caller,
        commands: Sequence[Command],
        past: Mapping[int, Encounter],
        party: Party | None,
        room: int,
        now: StateAt[Encounter],
    ) -> Draft[Encounter]:
        context = self._context(caller, now)
        if past or party or room:
            context = replace(context, past=past, party=party, room=room or context.room)
        decision = decide(now.state, commands, context)
        if decision.failure and not isinstance(decision.failure, Refusal):
            _log.error("A command failed", exc_info=decision.failure)
        return self._seal(now, decision)

    async def _check_room(self, now: StateAt[Encounter]) -> None:
        """For a game master. What players have written here is not held against them."""
        by_players = budget.spent_by_players(now.state)
        if now.size - by_players > MAX_STORED_BYTES:
            cause = f"An encounter's log may hold at most {MAX_STORED_BYTES:,} bytes."
            raise over_limit(cause, "End it and start anew.", limit=MAX_STORED_BYTES)
        await quota.check_room(self._store, self.row.account_id, more_bytes=-by_players)
        self._size_step = indexes.size_step(now.size, now.revision)

    async def enact(
        self,
        caller: Caller,
        request: RequestId,
        act: Callable[[Table], None],
        link: bytes = b"",
        also: Sequence[Statement] = (),
    ) -> Committed[Encounter] | None:
        """Stores the events that `act` emits, if any. `link` is the hash of the token that they give a
        member."""
        check_playable(self.now.state.fight)

        def draft(now: StateAt[Encounter]) -> Draft[Encounter]:
            decision = enact(now.state, self._context(caller, now), act)
            if not decision.events:
                raise _NothingHappened
            links = {event.member_set.member.id: link for event in decision.events if event.member_set.linked}
            made = self._seal(now, decision, links)
            return replace(made, also=[*made.also, *also])

        async def decider(now: StateAt[Encounter]) -> Draft[Encounter]:
            await self.learn_campaign()
            return await in_background(partial(draft, now))

        try:
            return await self.submit(request, decider)
        except _NothingHappened:
            return None

    async def carry_out(
        self, caller: Caller, request: RequestId, commands: Sequence[Command], party: Party | None = None
    ) -> Committed[Encounter]:
        check_playable(self.now.state.fight)
        quick = len(commands) <= _FEW_COMMANDS and request.size <= _SMALL_BYTES
        quick = quick and party is None and not any(map(_may_be_long, commands))

        async def draft(now: StateAt[Encounter]) -> Draft[Encounter]:
            if now.state.fight.moves != self._moves:
                await self.learn_campaign()
            room = 0
            if not caller.game_master:
                room = await quota.room_for_player(self._store, self.row.account_id)
            elif (
                not quick or indexes.size_step(now.size, now.revision) != self._size_step
            ) and not only_ends(commands):
                await self._check_room(now)
            target = needs_past(now.state, commands)
            past = {target: (await self.at(target)).state} if target else {}
            if quick and not any(map(self.is_large, (now.state, *past.values()))):
                return self._decide(caller, commands, past, party, room, now)
            return await in_background(partial(self._decide, caller, commands, past, party, room, now))

        committed = await self.submit(request, draft)
        # A revision that is no step of the fight may be the record of a refusal.
        if committed.after.state.step.revision != committed.after.revision:
            first = events_of(committed.body)[0]
            if first.HasField("request_refused"):
                refused = first.request_refused
                raise Refusal(Code(refused.code), refused.reason, refused.message, revision=first.revision)
        return committed

    def views(self) -> ViewCache:
        if (seats := self.find_seats()) is not self._seats:
            check_playable(self.now.state.fight)
            self._seats = seats
            self._views.set_seats(seats)
        return self._views

    async def view(self, caller: Caller, point: StateAt[Encounter]) -> bytes:
        """A serialized `View` of the present, or of a moment just before it."""
        if self.is_large(point.state):
            return await self.lane.run(partial(self.views().view, caller, point.state, point.head))
        return self.views().view(caller, point.state, point.head)

    async def view_at(self, caller: Caller, revision: int) -> bytes:
        if revision == self.now.revision:
            return await self.view(caller, self.now)
        check_playable(self.now.state.fight)
        async with self.reading:
            point = await self.at(revision)
            past: View = await self.lane.run(
                partial(
                    views.view,
                    self.rules,
                    caller,
                    self.id,
                    point.state,
                    point.head,
                    Seats(self.find_seats().campaign_id),
                )
            )
        return past.SerializeToString()

    async def past_events(self, caller: Caller, revision: int) -> Revision:
        async with self.reading:
            return await self.lane.run(partial(shown, await self.stored(revision), caller))

    async def events(self, caller: Caller, committed: Committed[Encounter]) -> Revision:
        """A recent revision as a caller may see it. Each audience's copy is made once, so do not change
        it."""
        if self._shown[0] is not committed:
            self._shown = (committed, {})
        copies, key = self._shown[1], audience(caller)

        def copy() -> Revision:
            if key not in copies:
                copies[key] = shown(committed, caller)
            return copies[key]

        heavy = len(committed.body) > _SMALL_BYTES or self.is_large(committed.after.state)
        return await self.lane.run(copy) if heavy else copy()
