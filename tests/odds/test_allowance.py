"""Work that has used up its time. The allowances are set to nothing, so no test depends on the machine."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.odds.cast import SWORD, entry
from turnlog import commands
from turnlog.v1.odds_pb2 import GetOddsRequest, SimulateRequest, Variant
from turnlog_service.odds import declaring, simulation, workers
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.calls import odds as calls
from turnlog_service.testing.play import GAME_MASTER, Play
from turnlog_service.views.knowledge import Knowledge

DUEL = [entry("Ada", SWORD, hero=True), entry("Orc", SWORD)]
REQUEST = SimulateRequest(entries=DUEL, variants=[Variant(system_id="dnd5e")], fights=30)


def simulated():
    """The results, and how many times it told of its progress."""
    run = calls._run(REQUEST, None, None)

    async def count_steps():
        with ThreadPoolExecutor(1) as pool:
            return len([step async for step in workers.progress_of(run, pool)])

    steps = asyncio.run(count_steps())
    return run.results(), steps


def test_a_slow_batch_is_played_in_pieces_with_the_same_result(monkeypatch):
    whole, _ = simulated()
    monkeypatch.setattr(simulation, "_BATCH_SECONDS", -1)
    assert simulated() == (whole, 30)


@pytest.mark.parametrize(
    ("module", "limit", "work"),
    [
        (calls, "MAX_SECONDS_TO_PREPARE", "The start of a simulation"),
        (simulation, "MAX_SECONDS_OF_A_FIGHT", "One simulated fight"),
    ],
)
def test_a_simulation_past_its_time_is_refused(monkeypatch, module, limit, work):
    monkeypatch.setattr(module, limit, -1)
    with pytest.raises(Refusal, match=f"{work} may take at most"):
        simulated()


def test_odds_past_their_time_are_refused_and_the_next_question_has_its_own(monkeypatch):
    play = Play("dnd5e")
    play.submit([commands.add_combatants(*DUEL)])
    question = (play.rules, Knowledge(GAME_MASTER, play.fight), GetOddsRequest(combatant_ids=["ada"]))
    with monkeypatch.context() as patched, pytest.raises(Refusal, match="Name fewer combatants"):
        patched.setattr(declaring, "MAX_SECONDS", -1)
        declaring.odds(*question)
    assert [one.action for one in declaring.odds(*question)[0].actions] == ["Long sword"]
