import pytest

from tests.faults.churn import churn, flat
from tests.faults.limits import overstep


@pytest.mark.slow
def test_connecting_and_dropping_leaves_memory_and_open_files_flat(on_nodes):
    before, after = on_nodes(lambda cluster: churn(cluster, 1000))
    assert flat(before, after), (before, after)


@pytest.mark.slow
def test_limits_passed_by_ten_times_are_named_under_a_memory_cap_while_another_fight_goes_on(on_nodes):
    refusals, turns, _ = on_nodes(overstep)
    assert [refused.what for refused in refusals if not refused.names_limit] == []
    assert len(turns) > 1
