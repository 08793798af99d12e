from tests.odds.cast import SWORD, entry
from turnlog.v1.odds_pb2 import SimulateRequest, Variant
from turnlog_service.odds import simulation
from turnlog_service.runtime.calls import odds as calls

DUEL = [entry("Ada", SWORD, hero=True), entry("Orc", SWORD)]
REQUEST = SimulateRequest(entries=DUEL, variants=[Variant(system_id="dnd5e")], fights=30)


def simulated():
    """The results, and the number of pieces that they were played in."""
    (run, _), pieces = calls._start(REQUEST, None, None), 0
    for batch in run.batches():
        left = batch.numbers
        while left:
            tally, left = simulation.play(simulation.Batch(batch.index, batch.scenario, batch.seed, left))
            run.add(batch.index, tally)
            pieces += 1
    return run.results(), pieces


def test_a_slow_batch_is_played_in_pieces_with_the_same_result(monkeypatch):
    whole, _ = simulated()
    monkeypatch.setattr(simulation, "_BATCH_SECONDS", -1)
    assert simulated() == (whole, 30)
