"""Hidden combatants do not show through the rules: players read and are asked the same with or without
them."""

from collections import Counter
from random import Random

import pytest

from tests.encounter.fights import awaited, reasons
from tests.slow import slow
from turnlog.v1.turn_pb2 import PROMPT_KIND_CHOOSE, PROMPT_KIND_DECLARE, PROMPT_KIND_ROLL
from turnlog_service.dice.sources import DiceSource
from turnlog_service.testing.play import SPECTATOR, Play, player

HIDDEN = {"visibility": "VISIBILITY_HIDDEN"}
PARTY = player("A", "B")
OPTIONS = {
    "adnd2e": [{}, {"mode": "group"}],
    "dnd5e": [{}, {"rules": "2024", "reroll_each_round": True}],
    "side": [{}, {"reroll_ties": True}],
}


class SameForTheSeen(DiceSource):
    """A roll's faces depend on nothing that hidden combatants change. They are low, so that ties are
    common."""

    def __init__(self, seed):
        self._seed, self._times = seed, Counter()

    def faces(self, ledger, secret, key):
        self._times[key] += 1
        random = Random(
            f"{self._seed} {key} {self._times[key]}" if secret else f"{self._seed} {ledger.open.rolls}"
        )
        return lambda low, high: random.choice((1, 2, high - 1, high))


def answer(play):
    """As plainly as can be, and for those in sight first."""
    prompt, combatants = awaited(play)[0], play.fight.combatants
    if play.active:
        play.do("end_turn", combatant_id=min(play.active))
    elif prompt.kind == PROMPT_KIND_DECLARE:
        play.declare(prompt.combatant_ids[0], **play.system.samples[0])
    elif prompt.kind == PROMPT_KIND_ROLL:
        play.do("roll_due", prompt_id=prompt.id)
    elif prompt.kind == PROMPT_KIND_CHOOSE:
        side_seen = {
            play.fight.sides[who.side].id
            for who in combatants.values()
            if not who.hidden and who.id not in play.fight.acted
        }
        option = min(
            prompt.options, key=lambda o: combatants[o.id].hidden if o.combatant_id else o.id not in side_seen
        )
        play.do("choose", prompt_id=prompt.id, option_id=option.id)
    else:
        play.do("move_on")


def experience(system_id, options, seed, lurking_sides):
    """All that the party reads in three rounds, and every question that it is asked."""
    play = Play(system_id, options, dice=SameForTheSeen(seed))
    alert = {"traits": {"alert": True}} if system_id == "dnd5e" else {}
    play.add("A", player_character=True, **alert)
    for name in ("B", "X", "Y")[seed % 2 : 3 - seed % 3 // 2]:
        play.add(name, player_character=name == "B")
    for number, side in enumerate(lurking_sides):
        play.add(f"Z{number}", side=side, **HIDDEN)
    play.do("start_fight")
    read, asked = [], set()
    while play.fight.round <= 3:
        view = play.view(PARTY)
        asked |= {
            (view.round, p.text, p.dice, *(o.label for o in p.options)) for p in view.prompts if p.yours
        }
        asked |= {(view.round, notice.text) for notice in view.notices if "DC" in notice.text}
        answer(play)
        read += [logged.text for logged in play.events(PARTY) if logged.text and logged.event.round <= 3]
    return read, asked


@pytest.mark.parametrize(
    "sides", [["Foes"], ["Party"], *slow(["Foes", "Foes", "Party"], ["Wolves"])], ids="+".join
)
def test_players_read_and_are_asked_the_same_with_or_without_an_ambush(system_id, sides):
    # ADVANCER compares exactly two sides' dice.
    sides = ["Foes" if side == "Wolves" and system_id == "advancer" else side for side in sides]
    for options in OPTIONS.get(system_id, [{}]):
        for seed in range(6):
            assert experience(system_id, options, seed, sides) == experience(system_id, options, seed, []), (
                seed
            )


def test_a_tie_with_someone_hidden_is_not_mentioned():
    play = Play("greyhawk")
    play.add("A", player_character=True, dexterity=16)
    play.add("Z", **HIDDEN)
    play.do("declare", combatant_ids=["A", "Z"], declaration={"actions": ["melee"]})
    play.roll("A", 3)
    play.roll("Z", 3)
    play.do("start_fight")
    assert reasons(play, "A", SPECTATOR) == ["melee d6 3"]


@pytest.mark.parametrize(("face", "first"), [(10, "A"), (11, "Z")])
def test_someone_hidden_rolls_off_alone_at_even_odds(face, first):
    play = Play("dnd5e")
    play.add("A", player_character=True)
    play.add("Z", **HIDDEN)
    play.do("start_fight")
    play.roll("A", 12)
    play.roll("Z", 12)
    assert [prompt.combatant_ids for prompt in awaited(play)] == [["Z"]]
    play.roll("Z", face)
    assert play.active == [first]
