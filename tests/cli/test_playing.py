import json

import pytest

from turnlog_service.cli.session.connection import Connection
from turnlog_service.systems import registry


def _words(sample):
    return [f"{key}={','.join(v) if isinstance(v, list) else v}" for key, v in sample.items()]


def test_a_game_master_plays_a_round_of_any_system_by_names(gm, cast, system_id):
    gm(f"new --system {system_id}", *cast, "start")
    samples, acted = registry.require(system_id).samples, set()
    while (view := gm.view())["round"] == 1:
        name = {who["id"]: who["sheet"]["name"] for who in view["combatants"]}
        prompt = next(prompt for prompt in view["prompts"] if not prompt.get("optional"))
        match prompt["kind"].removeprefix("PROMPT_KIND_"):
            case "DECLARE":
                gm(["declare", "rest", *_words(samples[0])])
            case "ROLL":
                gm("roll-due")
            case "CHOOSE":
                gm(["choose", prompt["options"][0]["label"]])
            case "TURN":
                actor = name[prompt["combatant_ids"][0]]
                told = gm(["act", prompt["options"][0]["id"], "ogre", "--by", actor, "-d", "1", "--next"])
                assert "Ogre takes 1 damage" in told
                assert "Next: " in told
                acted.add(actor)
            case kind:
                pytest.fail(f"The fight stalled at {kind}")
    assert acted == set(name.values())
    assert "The fight ends." in gm("end-fight")


def test_a_declaration_is_repeated_for_all_in_the_next_round(ambush):
    ambush("next", "next", "next")
    ambush("declare brannoc --nothing", "declare --repeat")
    declared = {name: who["declared"] for name, who in ambush.combatants().items()}
    assert (declared["Brannoc"], declared["Ogre"]) == ("nothing", "melee")
    assert "3-segment" in declared["Mira the Mage"]


def test_next_with_a_name_never_ends_someone_elses_turn(ambush):
    ambush("next brannoc")
    assert "not the turn of 'Brannoc'" in ambush.refused("next brannoc")


def test_a_shared_slot_asks_who_acts_and_ends_by_group(ambush):
    ambush("next", "next")
    assert "--by" in ambush.refused("act melee mira")
    assert "The turn of Ogre (" in ambush("next goblins")


def test_a_group_delays_in_one_command(gm, cast):
    gm("new -s greyhawk", *cast, "start", "declare all melee", "roll-due goblins --faces 1")
    gm(*(f"roll-due {who} --faces {face}" for face, who in enumerate(("mira", "brannoc", "ogre"), 2)))
    assert "--for" in gm.refused("choose delay")
    gm("choose delay --for goblins")
    assert {name for name, who in gm.combatants().items() if who.get("delaying")} == {"Goblin 1", "Goblin 2"}


def test_a_fireball_is_one_revision_and_one_undo(ambush):
    before = ambush.hp()
    ambush("damage 4d6 goblins, mira --half ogre --half mira --type fire --faces 5,5,5,5")
    assert ambush.hp() == before | {"Goblin 1": 0, "Goblin 2": 0, "Ogre": 54, "Mira the Mage": 12}
    assert "Goblin 1 takes 20 fire damage" in ambush("undo")
    assert ambush.hp() == before
    ambush("redo")
    assert ambush.hp()["Ogre"] == 54


def test_healing_a_side_does_not_raise_its_defeated(ambush):
    ambush("damage 10 g1 ogre", "heal 3 foes")
    assert (ambush.hp()["Goblin 1"], ambush.hp()["Ogre"]) == (0, 52)
    ambush("heal 3 goblin 1")
    assert (ambush.hp()["Goblin 1"], ambush.hp()["Goblin 2"]) == (3, 7)


def test_an_effect_ends_on_one_bearer_or_with_the_concentration(ambush):
    def bearers():
        return {name for name, who in ambush.combatants().items() if "effects" in who}

    ambush("effect Bane foes --by mira --concentration", "end-effect bane ogre")
    assert bearers() == {"Goblin 1", "Goblin 2"}
    ambush("end-effect BANE --concentration")
    assert bearers() == set()


def test_an_edit_changes_only_what_is_given_and_can_clear(ambush):
    ambush(
        "edit ogre --trait hasted --trait routines=two --show-hp --external-id foundry=abc --init-bonus -1"
    )
    ambush("edit ogre --trait pace= --hide-hp --resist '' --rename Grond --external-id owlbear=x")
    assert ambush.combatants()["Grond"]["sheet"] == {
        "name": "Grond",
        "side": "Foes",
        "max_hp": 59,
        "initiative_bonus": -1,
        "traits": {"routines": "two"},
        "external_ids": {"foundry": "abc", "owlbear": "x"},
    }


def test_configure_keeps_what_is_not_given(gm):
    gm("new -s adnd2e -o group -o simultaneous_ties --no-player-damage", "configure --auto-roll -o group_mod")
    view = gm.view()
    assert view["settings"] == {"forbid_player_damage": True, "auto_roll": True}
    assert view["options"] == {"mode": "group", "simultaneous_ties": True, "group_modifiers": True}


def test_sides_and_groups_keep_what_is_not_given(ambush):
    ambush("side foes --coalition Horde", "side FOES --rename Raiders", "group goblin --separate")
    ambush("group goblin ogre --rename Mob")
    view = ambush.view()
    assert view["sides"][1] == {"name": "Raiders", "stance": "STANCE_HOSTILE", "coalition": "Horde"}
    assert view["groups"] == [{"name": "Mob", "separate_initiative": True}]
    assert "Goblin 1, Goblin 2, Ogre" in ambush("group")


def test_a_move_puts_a_combatant_where_it_says(ambush):
    def order():
        view = ambush.view()
        name = {who["id"]: who["sheet"]["name"] for who in view["combatants"]}
        return [name[slot["places"][0]["combatant_id"]] for slot in view["slots"]]

    assert "Override" in ambush("move ogre --before mira")
    assert order() == ["Brannoc", "Ogre", "Mira the Mage", "Goblin 1"]
    ambush("move ogre --after goblin2")
    assert order() == ["Brannoc", "Mira the Mage", "Goblin 1", "Ogre"]


def test_show_looks_back_by_revision_and_by_round(ambush):
    ambush("damage 9 ogre")
    assert "50/59" in ambush("show")
    assert "59/59" in ambush("show --round 1")
    assert [who["sheet"]["name"] for who in ambush.view("--at 2")["combatants"]] == ["Mira the Mage"]
    assert "no revision 99" in ambush.refused("show --at 99")


def test_the_log_filters_and_knows_those_who_left(ambush, ann):
    ambush("damage 2 g1", "damage 9 ogre", "remove ogre")
    ann("damage 3 g2")

    def told(flags):
        revisions = map(json.loads, ambush(f"log --json {flags}").splitlines())
        return [" ".join(logged["text"].split()[:4]) for one in revisions for logged in one["events"]]

    assert told("--kind damage --combatant og") == ["Ogre takes 9 damage"]
    assert told("--sender ann") == ["Goblin 2 takes 3"]
    assert told("--round 0 --kind damaged") == []
    assert len(told("--round 1 --kind damaged,combatant_removed")) == 4


def test_a_roster_is_shown_and_added_with_picks(gm, tmp_path):
    file = tmp_path / "foes.csv"
    file.write_text("Name,HP,Favourite soup\nGoblin,7,leek\nOgre,59,bone\n")
    assert "Favourite soup" in gm(f"new -s chain --roster {file} --pick 'goblin x2'")
    gm(f"add --roster {file} --pick ogre --hidden --side Giants")
    assert gm.hp() == {"Goblin 1": 7, "Goblin 2": 7, "Ogre": 59}
    assert gm.combatants()["Ogre"]["sheet"]["visibility"] == "VISIBILITY_HIDDEN"


def test_the_current_encounter_is_remembered_and_can_be_overruled(terminal, own_server):
    # All that it is given is the server's folder.
    gm = terminal(data=own_server.data)
    assert "turnlog new" in gm.refused("show")
    gm("new Crypt -s chain", "new Bridge -s chain", "add Troll", "add Ghoul -e cry")
    assert list(gm.hp()) == ["Troll"]
    gm("use CRYPT")
    assert list(gm.hp()) == ["Ghoul"]
    gm("new Crypt -s chain")
    assert gm.view()["encounter_id"] in gm.refused("use crypt")


def test_a_player_plays_their_own_and_sees_no_secret(ambush, ann):
    ambush("add Lurker --hidden --hp 40", "note the bridge is trapped")
    assert "no turn of yours" in ann.refused("act melee ogre")
    assert ann.refused("damage 1 lurker").replace("lurker", "x") == ann.refused("damage 1 x")
    ambush("next")
    assert "from Mira the Mage" in ann("act spell ogre --damage 2d6 --next")
    seen = ann("show") + ann("log") + ann("sheet ogre")
    assert [secret for secret in ("Lurker", "trapped", "/59") if secret in seen] == []
    ambush("reveal lurker")
    assert "Lurker" in ann("show")


def test_a_player_is_reassigned_revoked_and_leaves(ambush, ann, tmp_path):
    assert (tmp_path / "ann" / "cli.json").stat().st_mode & 0o077 == 0
    ambush("assign ann brannoc")
    assert "The turn of Brannoc ends." in ann("next")
    ambush("revoke ANN")
    assert "revoked" in ambush("people")
    assert "token" in ann.refused("show")
    ann("leave")
    assert "tl_" not in (tmp_path / "ann" / "cli.json").read_text()


def test_a_token_that_was_not_typed_goes_only_to_its_own_server(ann, own_server, tmp_path):
    assert "There is no token" in ann.refused(f"show --server {own_server.address}")
    # Credentials are worked out without connecting.
    assert Connection(data=own_server.data).credentials.token == own_server.token
    assert Connection(data=own_server.data, server="elsewhere.invalid:7420").credentials.token == ""


def test_a_comma_in_a_name_parts_nothing(ambush):
    ambush("add Werewolf --hp 50", "add Werewolf, Hybrid Form --hp 50")
    ambush("damage 1 'werewolf, hybrid form'", "damage 2 Werewolf, Hybrid", "damage 10 werewolf, ogre")
    assert [ambush.hp()[name] for name in ("Werewolf", "Werewolf, Hybrid Form", "Ogre")] == [40, 47, 49]


def test_an_invitation_works_as_printed(terminal, server, tmp_path):
    gm = terminal(data=server.data)
    gm("new Crypt -s chain", "add Mira --pc")
    printed = dict(line.split(": ", 1) for line in gm("invite Ann mira").splitlines() if ": " in line)
    ann = terminal(data=tmp_path / "ann")
    assert "Ann plays Mira" in ann(printed["Terminal"].removeprefix("turnlog "))
    assert "turnlog leave" in ann.refused("new -s chain")
    assert gm.view(f"--token {printed['Link']}")["role"] == "ROLE_PLAYER"
    linked = Connection(data=tmp_path, token="https://table.invalid/#token=tl_x").credentials
    assert (linked.server, linked.token, linked.tls) == ("table.invalid:7420", "tl_x", True)
