"""The calls that give odds and run simulations. Neither writes anything."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from functools import partial

from google.protobuf.struct_pb2 import Struct
from msgspec.structs import replace

from turnlog.v1 import odds_pb2 as pb
from turnlog.v1.command_pb2 import AddCombatants, Command
from turnlog.v1.view_pb2 import PHASE_SETUP
from turnlog_service import games
from turnlog_service.audit.fork import as_set_up, survivors
from turnlog_service.encounter.request_context import Party
from turnlog_service.encounter.state import Caller, Encounter, Fight
from turnlog_service.odds import declaring, scenario, simulation, workers
from turnlog_service.pool import Cap
from turnlog_service.refusal import exhausted, invalid, over_limit
from turnlog_service.rulesets import registry as rulesets
from turnlog_service.runtime import reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.encounter import LiveEncounter, check_playable
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.payers import own_row, payer_for
from turnlog_service.systems import registry as systems
from turnlog_service.views.knowledge import Knowledge
from turnlog_service.wire import MAX_ANSWER_BYTES

MAX_OF_AN_ACCOUNT, MAX_OF_A_TABLE = 32, 2
MAX_SECONDS = 600
_PROGRESS_SECONDS = 0.2
_ODDS = Cap("Working out odds", "Name fewer combatants, or one declaration.", 2, MAX_ANSWER_BYTES)
_START = Cap("The start of a simulation", "Give it fewer combatants, actions or systems.", 5)
_RESULTS = _START._replace(work="Summing up a simulation", message_bytes=MAX_ANSWER_BYTES)


def prepare_worker() -> None:
    """Odds must be quick, so a worker imports this module and the plug-ins before it is asked for any."""
    systems.installed()
    rulesets.installed()


def _odds(caller: Caller, fight: Fight, request: pb.GetOddsRequest, revision: int) -> bytes:
    combatants = declaring.odds(games.rules_of(fight), Knowledge(caller, fight), request)
    return pb.GetOddsResponse(revision=revision, combatants=combatants).SerializeToString()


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


def _start(
    request: pb.SimulateRequest, encounter: Encounter | None, party: Party | None
) -> tuple[simulation.Simulator, pb.SimulateResponse]:
    simulator = simulation.Simulator(_scenarios(request, encounter, party), request.fights, request.seed)
    return simulator, simulator.opening()


class OddsCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        # By account, and by the scope of a token within it.
        self._running: Counter[object] = Counter()

    async def _fight(self, grant: Grant, encounter_id: str) -> LiveEncounter:
        encounter = await self._node.current(grant, encounter_id)
        if isinstance(encounter, LiveCampaign):
            raise invalid("FIGHT_ONLY", "That is a campaign.", "Name one of its fights.")
        check_playable(encounter.now.state.fight)
        return encounter

    async def get_odds(self, request: pb.GetOddsRequest, grant: Grant) -> bytes:
        encounter = await self._fight(grant, request.encounter_id)
        now = encounter.now
        work = partial(_odds, grant.caller, now.state.fight, request, now.revision)
        return await self._node.pool.run(payer_for(grant, encounter.row), _ODDS, work)

    @contextmanager
    def _place(self, account_id: str, scope: str) -> Iterator[None]:
        """The server holds each simulation's fight in memory while it runs."""
        table = (account_id, scope)
        if self._running[table] >= MAX_OF_A_TABLE or self._running[account_id] >= MAX_OF_AN_ACCOUNT:
            cause = (
                f"A game master may run {MAX_OF_A_TABLE} simulations at once, "
                f"and an account's tables {MAX_OF_AN_ACCOUNT}."
            )
            raise exhausted("TOO_MANY_SIMULATIONS", cause, "Wait for one to finish, or cancel it.")
        self._running.update([account_id, table])
        try:
            yield
        finally:
            self._running -= Counter([account_id, table])

    async def _party(self, encounter: LiveEncounter) -> Party | None:
        campaign = await self._node.campaign_of(encounter)
        if campaign is None or encounter.now.state.fight.round:
            return None
        return await reporting.party_of(self._node, campaign, to_read=True)

    async def simulate(self, request: pb.SimulateRequest, grant: Grant) -> AsyncIterator[pb.SimulateResponse]:
        grant.check_game_master()
        simulation.check_size(len(request.variants), request.fights)
        if request.encounter_id and request.entries:
            cause = "A simulation is of an encounter or of combatants."
            raise invalid("BAD_FIELD", cause, "Give one of the two.")
        encounter = await self._fight(grant, request.encounter_id) if request.encounter_id else None
        row = encounter.row if encounter else await own_row(self._node, grant)
        pool, payer = self._node.pool, payer_for(grant, row, simulating=True)
        with self._place(payer.account_id, grant.scope):
            state, party = (encounter.now.state, await self._party(encounter)) if encounter else (None, None)
            simulator, opening = await pool.run(payer, _START, partial(_start, request, state, party))
            yield opening
            began = shown = time.monotonic()
            async with aclosing(workers.progress_of(simulator, pool, payer)) as steps:
                async for progress in steps:
                    grant.check_valid()
                    self._node.check_serving()
                    if time.monotonic() > began + MAX_SECONDS:
                        cause = f"A simulation may take at most {MAX_SECONDS // 60} minutes."
                        raise over_limit(cause, "Ask for fewer fights.", limit=MAX_SECONDS)
                    if time.monotonic() > shown + _PROGRESS_SECONDS:
                        shown = time.monotonic()
                        yield progress
            yield await pool.run(payer, _RESULTS, simulator.results)
