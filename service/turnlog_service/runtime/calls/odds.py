"""The calls that give odds and run simulations. Neither writes anything."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import aclosing, contextmanager
from functools import partial

from google.protobuf.struct_pb2 import Struct
from msgspec.structs import replace

from turnlog.v1 import odds_pb2 as pb
from turnlog.v1.command_pb2 import AddCombatants, Command
from turnlog.v1.view_pb2 import PHASE_SETUP
from turnlog_service.audit.fork import as_set_up, survivors
from turnlog_service.encounter.occasion import Party
from turnlog_service.encounter.state import Encounter
from turnlog_service.odds import allowance, declaring, scenario, simulation, workers
from turnlog_service.refusal import exhausted, invalid, over_limit
from turnlog_service.runtime import reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.encounter import LiveEncounter, check_playable
from turnlog_service.runtime.node import Node
from turnlog_service.views.knowledge import Knowledge

MAX_SIMULATIONS, MAX_OF_A_TABLE = 8, 2
MAX_SECONDS, MAX_SECONDS_TO_PREPARE = 600, 5
_PROGRESS_SECONDS = 0.2
# Workers take long to start, and much memory to keep.
_IDLE_SECONDS = 60


def _scenarios(
    request: pb.SimulateRequest, encounter: Encounter | None, party: Party | None
) -> list[scenario.Scenario]:
    if encounter is None:
        if not (request.entries and request.variants):
            raise invalid(
                "MISSING_FIELD",
                "There is nothing to simulate.",
                "Name an encounter, or give combatants and a system.",
                field="encounter_id",
            )
        seating = [Command(add_combatants=AddCombatants(entries=request.entries))]
        return scenario.compared(
            request.variants, request.ruleset_id, request.ruleset_options, lambda variant: seating
        )
    encounter = scenario.with_party(encounter, party)
    fight = encounter.fight
    if not (request.variants or request.ruleset_id or request.HasField("ruleset_options")):
        return [scenario.from_now_on(encounter)]
    ruleset_id, options = request.ruleset_id or fight.ruleset_id, request.ruleset_options
    if ruleset_id == fight.ruleset_id and not request.HasField("ruleset_options"):
        options = Struct.FromString(fight.ruleset_options)
    seat = as_set_up if fight.phase == PHASE_SETUP else survivors
    own = pb.Variant(system_id=fight.system_id, options=Struct.FromString(fight.options))
    everyone = replace(fight, taken={})
    return scenario.compared(
        request.variants or [own],
        ruleset_id,
        options,
        lambda variant: seat(everyone, variant.system_id == fight.system_id),
    )


def _run(request: pb.SimulateRequest, encounter: Encounter | None, party: Party | None) -> simulation.Run:
    way_out = "Give it fewer combatants, actions or systems."
    with allowance.at_most(MAX_SECONDS_TO_PREPARE, "The start of a simulation", way_out):
        return simulation.Run(_scenarios(request, encounter, party), request.fights, request.seed)


class OddsCalls:
    def __init__(self, node: Node) -> None:
        self._node, self._running = node, Counter[str]()
        self._pool: ProcessPoolExecutor | None = None
        self._going_home: asyncio.TimerHandle | None = None

    async def _fight(self, grant: Grant, encounter_id: str) -> LiveEncounter:
        encounter = await self._node.current(grant, encounter_id)
        if isinstance(encounter, LiveCampaign):
            raise invalid("FIGHT_ONLY", "That is a campaign.", "Name one of its fights.")
        check_playable(encounter.now.state.fight)
        return encounter

    async def get_odds(self, request: pb.GetOddsRequest, grant: Grant) -> pb.GetOddsResponse:
        encounter = await self._fight(grant, request.encounter_id)
        now = encounter.now
        work = partial(declaring.odds, encounter.rules, Knowledge(grant.caller, now.state.fight), request)
        # The table's own lane is kept free for its views. A token with many fights still has one thread.
        combatants = await self._node.lane(f"odds of {grant.scope} {grant.caller.game_master}").run(work)
        return pb.GetOddsResponse(revision=now.revision, combatants=combatants)

    def _send_workers_home(self) -> None:
        if self._pool and not self._running:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None

    @contextmanager
    def _place(self, scope: str) -> Iterator[None]:
        if self._running[scope] >= MAX_OF_A_TABLE or self._running.total() >= MAX_SIMULATIONS:
            cause = (
                f"A game master may run {MAX_OF_A_TABLE} simulations at once, and a server {MAX_SIMULATIONS}."
            )
            raise exhausted("TOO_MANY_SIMULATIONS", cause, "Wait for one to finish, or cancel it.")
        self._running[scope] += 1
        try:
            yield
        finally:
            self._running -= Counter([scope])
            if self._going_home:
                self._going_home.cancel()
            self._going_home = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._send_workers_home)

    async def _prepared(self, request: pb.SimulateRequest, grant: Grant) -> simulation.Run:
        simulation.check_size(len(request.variants), request.fights)
        state = party = None
        if request.encounter_id:
            if request.entries:
                raise invalid(
                    "BAD_FIELD", "A simulation is of an encounter or of combatants.", "Give one of the two."
                )
            encounter = await self._fight(grant, request.encounter_id)
            state, campaign = encounter.now.state, await self._node.campaign_of(encounter)
            party = (
                await reporting.party_of(self._node, campaign) if campaign and not state.fight.round else None
            )
        return await self._node.lane(f"odds of {grant.scope}").run(partial(_run, request, state, party))

    async def simulate(self, request: pb.SimulateRequest, grant: Grant) -> AsyncIterator[pb.SimulateResponse]:
        grant.check_game_master()
        with self._place(grant.scope):
            run, lane = await self._prepared(request, grant), self._node.lane(f"odds of {grant.scope}")
            yield await lane.run(run.opening)
            began = shown = time.monotonic()
            pool = self._pool = self._pool or workers.pool()
            try:
                async with aclosing(workers.progress_of(run, pool)) as steps:
                    async for progress in steps:
                        grant.check_valid()
                        self._node.check_serving()
                        if time.monotonic() > began + MAX_SECONDS:
                            cause = f"A simulation may take at most {MAX_SECONDS // 60} minutes."
                            raise over_limit(cause, "Ask for fewer fights.", limit=MAX_SECONDS)
                        if time.monotonic() > shown + _PROGRESS_SECONDS:
                            shown = time.monotonic()
                            yield progress
            except BrokenExecutor:
                # A worker was killed, perhaps for want of memory. The next simulation gets new ones.
                self._pool = None if self._pool is pool else self._pool
                raise
            yield await lane.run(run.results)
