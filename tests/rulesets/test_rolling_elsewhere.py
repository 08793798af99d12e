"""Someone whose sheet in another program has their death saves gets none here."""

import pytest

from tests.rulesets.duel import ADA, Duel

ELSEWHERE = {"stats": {"rolls_elsewhere": True}}


@pytest.mark.parametrize("ruleset", ["dnd5e", "pf2e"])
def test_nothing_is_rolled_or_counted_and_the_table_is_told(ruleset):
    duel = Duel(ruleset, Ada=ELSEWHERE)
    for amount in (50, 1, 1, 1, 1):
        duel.hurt("Ada", amount)
        assert "count their dying there" in " ".join(duel.said(ADA))
    for _ in range(2):
        duel.to_next_turn_of("Ada")
    assert (duel.life("Ada"), duel.asked()) == (("", {}), [])


@pytest.mark.parametrize("ruleset", ["dnd5e", "pf2e"])
def test_massive_damage_still_kills_since_the_other_program_sees_only_0(ruleset):
    duel = Duel(ruleset, Ada=ELSEWHERE)
    duel.hurt("Ada", 100)
    assert duel.life("Ada")[0] == "dead"


def test_a_concentration_check_asks_for_its_outcome_and_not_for_a_roll():
    duel = Duel(Ada=ELSEWHERE | {"concentration_bonus": 2})
    duel.give("Bless", "Ada", source_id="Ada", concentration=True).hurt("Ada", 5)
    (check,) = (prompt for prompt in duel.view(ADA).prompts if "concentration" in prompt.text)
    assert (duel.asked(), [option.id for option in check.options]) == ([], ["held", "lost"])
