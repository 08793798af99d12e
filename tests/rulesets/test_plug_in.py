import sys

import pytest

from tests.rulesets.duel import Duel
from tests.server import TURNLOG, Server
from tests.systems.test_plugins import ROOT, install, run
from turnlog import Client, TurnlogError, commands
from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.encounter.ruleset import Contest, Ruleset, unjudged
from turnlog_service.rulesets import registry
from turnlog_service.rulesets.dying import RollsWhileDying
from turnlog_service.systems import registry as systems
from turnlog_service.testing.conformance import Nonconformance, check

EXAMPLE = ROOT / "examples" / "two-dice"
# One with fixed places, one with declarations and several slots each, and one that picks as it goes.
PAIRS = [
    (system, ruleset)
    for system in ("pf2e", "side", "popcorn")
    for ruleset in registry.installed()
    if systems.require(system).ruleset != ruleset
]


@pytest.mark.parametrize(("system", "ruleset"), PAIRS)
def test_a_ruleset_conforms_under_systems_that_are_not_its_own(system, ruleset):
    check(system, fights=2, ruleset=ruleset, first_seed=1)


class RollsTheArmourClass(Ruleset):
    id = name = summary = "telling"

    def attack(self, fight, attempt):
        return Contest(f"1d20-{fight.combatants[attempt.target_id].sheet.armor_class}", unjudged)


def test_the_suite_finds_a_ruleset_that_tells_a_secret():
    with pytest.raises(Nonconformance, match=r"secrets: .*46001"):
        check("dnd5e", first_seed=8, ruleset=RollsTheArmourClass())


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(EXAMPLE, tmp_path_factory.mktemp("site"))


def test_the_example_is_what_the_docs_show_and_conforms(installed):
    page = (ROOT / "docs" / "plugins.md").read_text()
    assert (EXAMPLE / "two_dice.py").read_text() in page
    suite = (
        sys.executable,
        "-m",
        "turnlog_service.testing",
        "dnd5e",
        "--ruleset",
        "two-dice",
        "--fights",
        "2",
    )
    done = run(*suite, env=installed)
    assert done.returncode == 0, done.stderr


def test_it_plays_on_a_real_server_and_without_it_the_fight_can_only_be_exported(installed, tmp_path):
    data, archive = tmp_path / "data", tmp_path / "fight.turnlog"
    axe = Action(name="Axe", attack_bonus=1, damage="1d8")
    ada = Entry(id="ada", sheet=Sheet(name="Ada", player_character=True, actions=[axe]), initiative=9)
    orc = Entry(id="orc", sheet=Sheet(name="Orc", max_hp=20, armor_class=2), initiative=1)
    with Server(data, env=installed) as server, Client(server.address, server.token) as client:
        assert "Two dice" in [ruleset.name for ruleset in client.list_rulesets()]
        opening = [commands.add_combatants(ada, orc), commands.start_fight()]
        view = client.create_encounter("dnd5e", ruleset_id="two-dice", commands=opening)
        key = view.encounter_id
        client.use_action(key, view.turn, "Axe", "orc", faces=[6, 5, 4, 3])
        client.apply_effect(key, "Shaken 2", "ada")
        view = client.use_action(key, view.turn, "Axe", "orc", faces=[3, 4, 8]).view
        assert view.combatants[1].vitals.hp == 15
    with Server(data) as server, Client(server.address, server.token) as client:
        assert "'two-dice' is not installed" in next(iter(client.list_encounters())).problem
        for call in (client.get_encounter, client.end_fight):
            with pytest.raises(TurnlogError, match="'two-dice' is not installed") as raised:
                call(key)
            assert raised.value.reason == "RULESET_MISSING"
        with pytest.raises(TurnlogError, match="no ruleset 'two-dice'"):
            client.create_encounter("dnd5e", ruleset_id="two-dice")
        archive.write_bytes(b"".join(part.data for part in client.export_encounter(key)))
    assert "Ada critically hits Orc" in archive.read_text()
    assert run(TURNLOG, "verify", archive).returncode == 0
    with Server(data, env=installed) as server, Client(server.address, server.token) as client:
        assert client.get_encounter(key) == view


class DiesOnTwoDice(RollsWhileDying):
    """It gives no contest, so turnlog claims no outcome."""

    id = name = summary = "dying"

    def __init__(self):
        pass

    def dying_purpose(self, who):
        return "for their life"

    def dying_dice(self, fight, who):
        return "2d6"

    def after_dying_roll(self, fight, who, face, total):
        return who.marked({"rolled": total})


def test_a_plug_in_rolls_its_own_dice_for_the_dying():
    duel = Duel(DiesOnTwoDice())
    duel.hurt("Ada", 50)
    duel.to_next_turn_of("Ada")
    duel.roll("Ada", 3, 4)
    assert (duel.life("Ada"), len(duel.said())) == (("", {"rolled": 7}), 2)
