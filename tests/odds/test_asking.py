"""`GetOdds`, on a real server."""

from fractions import Fraction
from itertools import product

import pytest

from tests.campaign.group import refused
from tests.odds.cast import MISSILE, SWORD, entry, fight
from turnlog import Client, commands
from turnlog.v1.action_pb2 import CATEGORY_HEAVY_MELEE, Action
from turnlog.v1.command_pb2 import Settings
from turnlog.v1.turn_pb2 import PROMPT_KIND_DECLARE
from turnlog_service.systems import registry

MAUL = Action(name="Secret maul", category=CATEGORY_HEAVY_MELEE, attack_bonus=9, damage="4d6")


def actions_of(client, key, who, **more):
    (found,) = client.get_odds(key, who, **more).combatants
    return {one.action: one for one in found.actions}


@pytest.mark.parametrize(("bonus", "advantage"), [(0, False), (3, False), (-1, True)])
def test_fifth_edition_counts_bonuses_advantage_and_who_wins_a_tie(gm, bonus, advantage):
    ada = entry("Ada", SWORD, hero=True, initiative_bonus=bonus)
    ada.sheet.traits.update({"advantage": advantage})
    key = fight(gm, "dnd5e", ada, entry("Orc", SWORD, initiative_bonus=1))
    dice = list(product(range(1, 21), repeat=3))
    wins = sum(((max(a, b) if advantage else a) + bonus, bonus) > (orc + 1, 1) for a, b, orc in dice)
    (order,) = actions_of(gm, key, "ada")["Long sword"].order
    assert (Fraction(order.first.fraction), order.opponent_ids) == (Fraction(wins, len(dice)), ["orc"])


def test_an_attack_counts_misses_critical_hits_and_resistance(gm):
    fire = Action(name="Fire bolt", attack_bonus=5, damage="1d10[fire]")
    key = fight(gm, "dnd5e", entry("Ada", SWORD, fire, hero=True), entry("Imp", resistances=["fire"]))
    found = actions_of(gm, key, "ada")
    (sword,), (bolt,) = found["Long sword"].attacks, found["Fire bolt"].attacks
    assert sword.success.fraction == bolt.success.fraction == "3/5"
    assert sword.expected_damage == pytest.approx(11 / 20 * 7.5 + 1 / 20 * 12)
    halved = sum(face // 2 for face in range(1, 11)) / 10
    halved_twice = sum((a + b) // 2 for a, b in product(range(1, 11), repeat=2)) / 100
    assert bolt.expected_damage == pytest.approx(11 / 20 * halved + 1 / 20 * halved_twice)


def test_fights_that_differ_only_in_secrets_give_a_player_the_same_odds(gm, server, system_id):
    secrets = (
        [entry("Orc", SWORD)],
        [
            entry("Orc", MAUL, MISSILE, armor_class=21, initiative_bonus=7),
            entry("Lurker", MAUL, visibility="VISIBILITY_HIDDEN"),
        ],
    )
    told, known = [], []
    for foes in secrets:
        key = fight(gm, system_id, entry("Ada", SWORD, MISSILE, hero=True), *foes)
        if len(foes) > 1:
            gm.apply_effect(key, "Secret curse", "ada", secret=True, condition="poisoned")
        with Client(server.address, gm.invite(key, "Alice", combatant_ids=["ada"]).token) as alice:
            before = actions_of(alice, key, "ada")
            if any(prompt.kind == PROMPT_KIND_DECLARE for prompt in gm.start_fight(key).view.prompts):
                gm.declare(key, "orc", action=foes[0].sheet.actions[0].name)
            told.append((before, actions_of(alice, key, "ada", armor_classes=[12, 18])))
            with refused("NOT_YOURS"):
                alice.get_odds(key, "orc")
            with refused("UNKNOWN_COMBATANT"):
                alice.get_odds(key, "lurker")
        known.append(actions_of(gm, key, "ada"))
    assert told[0] == told[1]
    assert told[0][0]["Long sword"].attacks
    assert known[0] != known[1]


def test_a_setting_turns_them_off(gm):
    key = fight(gm, "adnd2e", entry("Ada", SWORD, hero=True))
    gm.submit(key, commands.configure(settings=Settings(hide_odds=True)))
    with refused("ODDS_HIDDEN"):
        gm.get_odds(key)


def test_what_cannot_be_counted_out_says_that_it_is_sampled(gm):
    key = fight(gm, "greyhawk", entry("Ada", hero=True), entry("Orc"), options={"weapon_damage_dice": True})
    declaration = {"actions": ["melee"], "damage_dice": "2d6"}
    (order,) = actions_of(gm, key, "ada", declaration=declaration)[""].order
    assert (bool(order.first.fraction), order.first.samples) == (True, 0)
    wild = Action(name="Wild", attack_dice="1d20!+1d6!", damage="1")
    key = fight(gm, "dnd5e", entry("Ada", wild, hero=True), entry("Orc"))
    (attack,) = actions_of(gm, key, "ada")["Wild"].attacks
    assert (attack.success.fraction, bool(attack.success.samples)) == ("", True)


def test_a_foe_races_the_party_however_many_joined_before_it(gm):
    foes = [entry(f"Orc{number}", SWORD, armor_class=number) for number in range(30)]
    key = fight(gm, "dnd5e", *foes, entry("Ada", SWORD, hero=True, initiative_bonus=5))
    (order,) = actions_of(gm, key, "orc0")["Long sword"].order
    assert (order.opponent_ids, order.first.fraction) == (["ada"], "21/80")


@pytest.mark.parametrize("system_id", ["advancer", "side"])
def test_odds_against_a_declaration_do_not_depend_on_who_else_is_asked_about(gm, system_id):
    key = fight(gm, system_id, entry("Ada", SWORD, hero=True), entry("Orc", SWORD))
    against = registry.require(system_id).samples[:1]
    alone = [gm.get_odds(key, who, against=against).combatants[0] for who in ("ada", "orc")]
    assert list(gm.get_odds(key, against=against).combatants) == alone


def test_foes_who_are_dealt_alike_share_their_samples_and_three_cards_beat_one_three_times_in_four(gm):
    foes = [entry(f"Orc{number}", SWORD, armor_class=number) for number in range(12)]
    foes[-1].sheet.traits.update({"level_headed": "improved"})
    key = fight(gm, "savage-worlds", entry("Ada", SWORD, hero=True), *foes)
    *alike, quicker = (order.first for order in actions_of(gm, key, "ada")["Long sword"].order)
    assert [chance.samples for chance in alike] == [400] * 11
    assert alike[-1].value == pytest.approx(1 / 2, abs=0.05)
    assert quicker.value == pytest.approx(1 / 4, abs=0.05)
