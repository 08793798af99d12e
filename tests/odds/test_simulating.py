"""`Simulate`, on a real server."""

import pytest

from tests.campaign.group import refused
from tests.odds.cast import MISSILE, SWORD, entry, fight
from tests.server import Server
from tests.slow import slow
from tests.systems.test_plugins import EXAMPLE, install
from turnlog import Client, commands
from turnlog.v1.action_pb2 import CATEGORY_MELEE, CATEGORY_SPELL, Action
from turnlog.v1.odds_pb2 import Variant

MIRROR = [entry("Ada", SWORD, hero=True), entry("Bo", SWORD, hero=True)]
MIRROR += [entry("Orc", SWORD), entry("Imp", SWORD)]


def last(client, *more, **named):
    return list(client.simulate(*more, **named))[-1]


def within(estimate, exact):
    return estimate.low <= exact <= estimate.high


@pytest.mark.parametrize(
    ("system_id", "comes_first"), [("adnd2e", 16 / 25), ("advancer", 5 / 12), ("side", 7 / 12)]
)
def test_a_rate_falls_within_its_interval_around_the_exact_one(gm, system_id, comes_first):
    """Either's action kills, so the caster wins when her spell is first."""
    doom = Action(name="Doom", category=CATEGORY_SPELL, casting_time=3, damage="100")
    sword = Action(name="Long sword", category=CATEGORY_MELEE, damage="100")
    entries = [entry("Ada", doom, hero=True), entry("Orc", sword)]
    (result,) = last(gm, entries=entries, variants=[system_id], ruleset_id="dnd5e", fights=600).results
    assert within(result.party_wins, comes_first)
    assert result.party_wins.high - result.party_wins.low < 0.09
    assert within(result.rounds, 1)


@pytest.mark.parametrize("fights", [160, *slow(300)])
def test_a_mirror_match_is_even(gm, fights):
    even = ["dnd5e", "adnd2e", "advancer", "greyhawk"]
    for result in last(gm, entries=MIRROR, variants=even, ruleset_id="dnd5e", fights=fights).results:
        assert within(result.party_wins, (result.party_wins.value + result.foes_win.value) / 2), result.title


def test_every_system_can_be_compared_and_the_same_seed_gives_the_same_result(gm):
    systems = [system.id for system in gm.list_systems()]
    entries = [*MIRROR, entry("Mage", MISSILE, hero=True), entry("Witch", MISSILE)]
    first, again, other = (
        last(gm, entries=entries, variants=systems, ruleset_id="dnd5e", fights=12, seed=seed)
        for seed in (7, 7, 8)
    )
    assert first == again
    assert first.results != other.results
    assert [result.variant.system_id for result in first.results] == systems
    assert all(result.title in first.page.replace("&amp;", "&") for result in first.results)
    lose_spells = {result.variant.system_id for result in first.results if result.spells_lost.value}
    assert lose_spells == {"adnd2e", "advancer", "side"}


def test_a_running_fight_goes_on_from_its_present_moment_and_is_left_untouched(gm):
    key = fight(gm, "dnd5e", *MIRROR)
    gm.submit(key, commands.start_fight())
    gm.roll_due(key)
    gm.damage(key, ["orc", "imp"], 19)
    before = list(gm.list_events(key))
    (result,) = last(gm, key, fights=100).results
    assert result.party_wins.low > 0.85
    assert list(gm.list_events(key)) == before


def test_a_prepared_fight_takes_the_party_as_it_stands_and_is_rated(gm):
    heroes = [entry(name, SWORD, hero=True) for name in ("Ada", "Bo", "Cy")]
    for hero in heroes:
        hero.sheet.stats.update({"level": 2})
    saga = gm.create_campaign("dnd5e", "Saga", commands=[commands.add_combatants(*heroes)]).campaign_id
    ogre = commands.add_combatants(entry("Ogre", SWORD, max_hp=40, challenge_rating="2"))
    key = gm.create_encounter(campaign_id=saga, commands=[ogre]).encounter_id
    rested = last(gm, key, fights=60)
    gm.damage(saga, ["ada", "bo", "cy"], 19)
    assert last(gm, key, fights=60).results[0].someone_drops.low > rested.results[0].someone_drops.high
    # Three characters of level 2 find 450 points hard, and 600 deadly.
    assert rested.difficulty.rating == "hard"


def test_a_cancelled_simulation_gives_up_its_place(gm):
    def begin():
        progress = gm.simulate(entries=MIRROR, variants=["dnd5e"], fights=100_000)
        assert next(progress).total == 100_000
        return progress

    running = [begin(), begin()]
    with refused("TOO_MANY_SIMULATIONS"):
        begin()
    for progress in running:
        progress.close()
    gm.get_caller()
    assert last(gm, entries=MIRROR, variants=["dnd5e"], fights=2).done == 2


@pytest.mark.parametrize(
    ("reason", "request_fields"),
    [
        ("LIMIT_EXCEEDED", {"entries": MIRROR, "fights": 100_001}),
        ("LIMIT_EXCEEDED", {"entries": MIRROR, "variants": ["dnd5e"] * 13}),
        ("CANNOT_SIMULATE", {"entries": MIRROR[:2]}),
        ("CANNOT_SIMULATE", {"entries": [entry("Ada", hero=True), entry("Orc")]}),
        ("UNKNOWN_SYSTEM", {"entries": MIRROR, "variants": [Variant(system_id="none")]}),
        ("MISSING_FIELD", {}),
    ],
)
def test_what_would_mean_nothing_is_refused(gm, reason, request_fields):
    with refused(reason):
        last(gm, **{"variants": ["dnd5e"]} | request_fields)


@pytest.mark.slow
def test_the_example_plug_in_has_odds_and_simulations_and_a_stop_does_not_wait_for_them(tmp_path):
    env = install(EXAMPLE, tmp_path / "site")
    with Server(tmp_path / "data", env=env) as server, Client(server.address, server.token) as gm:
        key = fight(gm, "alternating", MIRROR[0], MIRROR[2])
        (order,) = gm.get_odds(key, "ada").combatants[0].actions[0].order
        (result,) = last(gm, key, fights=200).results
        assert 0 < order.first.value < 1
        assert within(result.party_first, order.first.value)
        long_one = gm.simulate(key, fights=100_000)
        next(long_one), next(long_one)
        assert server.stop() == 0


@pytest.mark.parametrize("ruleset_id", ["dnd5e", "pf2e"])
@pytest.mark.parametrize("variants", [[], ["popcorn"]])
def test_those_who_roll_in_a_tabletop_die_in_a_simulation_as_others_do(gm, ruleset_id, variants):
    def simulated(**stats):
        heroes = [entry(name, SWORD, hero=True, stats=stats) for name in ("Ada", "Bo")]
        key = fight(gm, "dnd5e", *heroes, *MIRROR[2:], ruleset_id=ruleset_id)
        return last(gm, key, variants=variants, fights=100, seed=3).results[0]

    alone, linked = simulated(), simulated(rolls_elsewhere=True)
    assert alone.someone_dies.value > 0
    assert linked.someone_dies == alone.someone_dies
