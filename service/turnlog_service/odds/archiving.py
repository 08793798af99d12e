"""Plays one simulated fight on the record, so that it can be exported and replayed like any other."""

import hashlib
from collections.abc import Iterator, Sequence

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER
from turnlog.v1.command_pb2 import Command, EndFight
from turnlog_service.dice.sources import CommittedSeeds
from turnlog_service.encounter.engine.decide import Decision, create, decide, enact
from turnlog_service.encounter.state import Caller
from turnlog_service.encounter.table import Table
from turnlog_service.odds.scenario import Scenario, context_for, creation
from turnlog_service.odds.simulation import random_for
from turnlog_service.odds.tactics import Tactics

SENDER = Caller("simulation", "Simulation", ROLE_GAME_MASTER)


def revisions(scenario: Scenario, seating: Sequence[Command], seed: int) -> Iterator[Decision]:
    """Its dice come from committed seeds that follow from `seed`, so they can be verified."""
    rules, created, master_seed = scenario.rules, creation(scenario), hashlib.sha256(b"%d" % seed).digest()
    context = context_for(rules, CommittedSeeds(master_seed, "simulation", str), caller=SENDER)
    created.name, created.encounter_id = "A simulated fight", master_seed.hex()[:16]
    tactics, goes_on = Tactics(rules, random_for(seed, 0), {}), True

    def step(table: Table) -> None:
        nonlocal goes_on
        goes_on = tactics.step(table)

    decision = create(created, seating, context)
    while goes_on:
        yield decision
        decision = enact(decision.state, context, step)
    if decision.events:
        yield decision
    yield decide(decision.state, [Command(end_fight=EndFight())], context)
