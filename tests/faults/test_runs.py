from itertools import islice

import pytest

from tests.faults import fuzz, harness, isolation
from tests.faults.account import Account
from tests.faults.checkers import CHECKERS, violations
from tests.postgres import Postgres
from tests.transport.wire import SERVICE


def short_run(cluster):
    return harness.run(cluster, seed=1, kills=3, commands=1500, tables=2)


def test_every_guarantee_holds_through_every_fault_on_sqlite(on_nodes):
    records, tally = on_nodes(short_run)
    assert violations(records) == {}
    assert tally["fault: kill before flow back"] and tally["fault: kill after flow back"]
    assert tally["fault: kill"] == 3 and tally["retries after UNAVAILABLE"] and tally["streams resumed"]


@pytest.mark.slow
def test_every_guarantee_holds_through_every_fault_on_postgresql(on_nodes):
    # The run crashes the database, so it has one of its own.
    with Postgres() as postgres:
        records, tally = on_nodes(short_run, postgres)
    assert violations(records) == {}
    assert tally["fault: database crash"] and tally["retries after UNAVAILABLE"] and tally["streams resumed"]


@pytest.mark.slow
@pytest.mark.parametrize("checker", [check.__name__ for check in CHECKERS])
def test_a_checker_finds_the_bug_planted_against_its_guarantee(on_nodes, checker):
    kills = int(checker == "wounds_count_once")
    records, _ = on_nodes(lambda c: harness.run(c, seed=1, kills=kills, commands=400, tables=1), bug=checker)
    assert checker in violations(records)


def test_the_fuzz_run_comes_to_every_method_with_every_role_over_every_protocol():
    moves = {move for plan in islice(fuzz.rounds(seed=1), fuzz.ROUNDS_FOR_ALL_MOVES) for move in plan.moves}
    calls = {move for move in moves if move.method in SERVICE.methods_by_name and not move.plain}
    streaming = sum(method.client_streaming for method in SERVICE.methods)
    assert len(calls) == len(fuzz.ROLES) * (3 * len(SERVICE.methods) - 2 * streaming)


@pytest.mark.slow
def test_the_fuzz_run_gets_every_method_accepted(on_nodes):
    plan = fuzz.Round(0, "small", "dnd5e", fuzz.PLAIN_MOVES)
    fuzzer = on_nodes(lambda cluster: fuzz.fuzz(cluster, 1, [plan]))
    assert set(fuzzer.statuses) == {(name, "OK") for name in SERVICE.methods_by_name}


@pytest.mark.slow
def test_the_fuzz_run_fails_if_a_method_is_never_accepted(on_nodes):
    plan = fuzz.Round(0, "small", "dnd5e", [fuzz.Move("ListAccounts", "player", "grpc")])
    assert "ListAccounts was never accepted" in on_nodes(lambda c: fuzz.fuzz(c, 1, [plan])).failures


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "failure"),
    [("stalls", "the other table waited"), ("fails", "it got INTERNAL"), ("swells", "the server took")],
)
def test_the_fuzz_run_finds_a_planted_bug(on_nodes, bug, failure):
    plan = fuzz.Round(0, "small", "dnd5e", [fuzz.Move("GetCaller", "player", "connect")])
    fuzzer = on_nodes(lambda cluster: fuzz.fuzz(cluster, 1, [plan]), bug=bug)
    assert any(failure in found for found in fuzzer.failures)


@pytest.mark.slow
def test_the_isolation_run_finds_a_planted_stall_and_a_claim_that_is_false(on_nodes):
    async def send(cluster, times):
        await Account(cluster.nodes[0].stub).call("GetCaller")
        return "", {"it is refused": False, "it is answered": True}

    _, failures = on_nodes(lambda cluster: isolation.measure(cluster, send, 1), bug="stalls")
    assert [failure.split(",")[0] for failure in failures] == [
        "not so: it is refused",
        "the other table waited",
    ]
