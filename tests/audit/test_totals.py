"""The report's totals are the fight's, whatever was overruled or undone."""

import io
from contextlib import suppress
from random import Random

import pytest

from tests.audit.test_replay import archive_of, stored
from tests.audit.test_report import statistics
from tests.encounter.fights import step
from tests.rulesets.duel import ADA, SWORD, Duel
from turnlog_service.audit.verify import verify
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import GAME_MASTER, Play
from turnlog_service.testing.random_actions import RandomActions

FULL = 5_000


@pytest.mark.parametrize("system", ["dnd5e", "adnd2e", "pf2e", "savage-worlds"])
def test_damage_less_healing_is_what_each_combatant_is_short_of(system):
    play, random = Play(system), Random(system)
    ruleset, names = play.rules.ruleset, ("ada", "bo", "orc", "imp")
    for name in names:
        saved = [action for action in RandomActions(ruleset, random).saved() if not action.get("temporary")]
        play.add(
            name,
            player_character=name in names[:2],
            max_hp=FULL,
            armor_class=8,
            actions=saved,
            resistances=["fire 1"],
        )
    for _ in range(60):
        step(play)
        for actor in play.active[:1]:
            with suppress(Refusal):
                name = random.choice(("Swing", "Sting", "Flurry", "Blast", "Mend"))
                play.do("use_action", actor_ids=[actor], name=name, target_ids=random.sample(names, 2))
        for _ in range(2):
            with suppress(Refusal):
                outcome = random.choice((*ruleset.attack_outcomes, *ruleset.save_outcomes))
                play.do("overrule", outcome=outcome, target_id=random.choice(names))
                if random.random() < 0.2:
                    play.do("undo")
    assert sum(event.HasField("overruled") for events in play.log for event in events) > 5
    totals = statistics(archive_of(play, list(stored(play)), GAME_MASTER))
    for name, tally in totals.tallies.items():
        who = play.fight.combatants[name]
        assert (tally.taken - tally.regained, tally.history[-1][1]) == (FULL - who.hp, who.vitals())
    assert sum(tally.dealt for tally in totals.tallies.values()) == totals.damage > 0


def test_an_overrule_is_listed_as_an_override_and_a_death_save_is_not():
    duel = Duel(Orc={"armor_class": 10})
    duel.use(SWORD, "Orc", faces=[15, 1])
    duel.overrule("miss")
    duel.do("end_turn")
    duel.hurt("Ada", 50)
    duel.do("end_turn")
    duel.roll("Ada", 5)
    duel.do("stabilize", target_id="Ada")
    for viewer in (GAME_MASTER, ADA):
        overrides = verify(io.BytesIO(archive_of(duel, list(stored(duel)), viewer))).overrides
        assert [text.partition(":")[0] for _, text in overrides.first] == ["Override"]
