"""An evening at the terminals of a game master and two players, mistakes included."""

import io
import json
import re
import sys
from uuid import uuid4

import pytest
import segno

ROSTER = "Name,HP,PC,Attack,Damage\nAda,30,yes,+5,1d8\nBo,24,yes,,\nBog witch,45,,+5,2d6\n"


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def told(shell, line):
    """All that a command prints, on one line."""
    ran = shell.run(line)
    assert ran.status == 0, ran.err
    return " ".join((ran.out + ran.err).split())


def party(shell):
    view = json.loads(shell("campaign show --json"))["party"]
    return {who["sheet"]["name"]: who["vitals"].get("hp") for who in view.get("combatants", ())}


def token_of(printed):
    return json.loads(printed)["token"]


@pytest.fixture
def seat(terminal, server, tmp_path):
    """Another person's terminal, which has joined with a token."""

    def seat(token=None):
        shell = terminal(data=tmp_path / uuid4().hex)
        if token:
            shell(f"join {token} --server {server.address}")
        return shell

    return seat


@pytest.fixture
def host(gm, seat):
    """A game master with an account, so that other tests' names do not get in the way."""
    return seat(token_of(gm("account new Host --json")))


@pytest.fixture
def saga(host, tmp_path):
    (tmp_path / "party.csv").write_text(ROSTER)
    assert "library: Bog witch." in host(f"campaign new Saga --system dnd5e --roster {tmp_path}/party.csv")
    return host


@pytest.fixture
def ann(saga, seat):
    return seat(token_of(saga("campaign invite Ann ada --json")))


@pytest.mark.parametrize(
    ("roster", "characters", "allies", "library"),
    [
        ("Name,HP\nAda,9\nBo,9", ["Ada", "Bo"], [], []),
        ("Name,Side\nAda,Party\nOrc x3,Foes", ["Ada"], [], ["Orc"]),
        ("Name,Side,PC\nAda,Owls,yes\nMule,Owls,no\nOrc,Raiders,no", ["Ada"], ["Mule"], ["Orc"]),
    ],
)
def test_a_roster_is_parted_into_the_party_and_the_library(gm, tmp_path, roster, characters, allies, library):
    (tmp_path / "roster.csv").write_text(roster)
    gm(f"campaign new Parted --system chain --roster {tmp_path}/roster.csv")
    made = json.loads(gm("campaign show --json"))
    marks = {who["sheet"]["name"]: "player_character" in who["sheet"] for who in made["party"]["combatants"]}
    assert marks == dict.fromkeys(characters, True) | dict.fromkeys(allies, False)
    assert made.get("library", []) == library


def test_commands_follow_the_group_from_the_party_into_a_fight_and_back(saga, ann):
    assert "Saga, between fights" in told(saga, "damage 3 ada")
    assert "add --pc or --npc" in saga.refused("add Goblin")
    saga("new Ambush --campaign saga", "add --monster 'bog witch x2'")
    assert "-e party" in saga.refused("heal 1 ada")
    assert "Ambush" not in ann("list") + ann("show")
    ann("heal 1 ada")
    saga("start")
    assert "Ada rolls" in ann("roll-due")
    assert ann.hp() == {"Bog witch 1": None, "Bog witch 2": None, "Ada": 28, "Bo": 24}
    saga("damage 10 ada")
    assert "still running" in saga.refused("rest --long")
    assert "in this fight only" in told(saga, "edit ada --ac 18")
    assert "-e party" in ann.refused("edit ada --ac 19")
    assert "Ada 18/30" in told(saga, "end-fight")
    assert "turnlog start NAME" in saga.refused("next")
    # Until the game master changes the party, looking and undoing are for the fight.
    assert (saga.view()["phase"], ann.view()["phase"]) == ("PHASE_ENDED", "PHASE_PARTY")
    saga("undo")
    assert party(saga)["Ada"] == 28
    saga("redo", "heal 5 ada")
    assert party(saga)["Ada"] == 23
    saga("undo")
    assert (party(saga)["Ada"], saga.view("-e ambush")["phase"]) == (18, "PHASE_ENDED")
    assert "campaign rename" in saga.refused("rename Bog")
    ann("rest --long")
    assert party(ann)["Ada"] == 30


def test_a_fight_that_was_started_elsewhere_is_followed_but_never_undone_by_surprise(saga, seat):
    helper = seat(token_of(saga("campaign invite Cat --role gm --json")))
    saga("damage 1 bo")
    helper("new Bridge", "start")
    assert "-e NAME" in saga.refused("undo")
    assert "The group is in Bridge" in told(saga, "damage 4 bo")
    saga("undo")
    assert (saga.hp()["Bo"], party(saga)["Bo"]) == (23, 23)


def test_two_running_fights_are_told_apart_and_their_clash_is_settled(saga):
    saga("new First", "start", "damage 5 ada", "copy Second")
    assert "First is still running" in saga("start")
    saga("damage 10 ada", "end-fight")
    assert "'First' is still running" in saga.refused("damage 1 ada")
    assert "settle Ada both Count both: 15 hp" in told(saga, "end-fight -e first")
    assert "both, fight or campaign" in saga.refused("campaign settle ada")
    saga("campaign settle ada both", "rename Ford -e first")
    assert party(saga)["Ada"] == 15
    assert "Past: Second, Ford" in saga("campaign show")


def test_a_fight_takes_the_campaigns_habits_and_those_who_are_there(saga):
    saga("campaign configure --auto-roll", "absent bo", "new Ambush --no-player-damage", "new Other")
    saga("start ambush --party-surprised")
    assert saga.view()["settings"] == {"auto_roll": True, "forbid_player_damage": True}
    assert {name: who["sheet"]["surprised"] for name, who in saga.combatants().items()} == {"Ada": True}
    assert "Back for the next fights" in saga("absent --back")
    saga("new Chained --campaign saga --system chain")
    assert (saga.view()["system_id"], saga.view()["ruleset_id"]) == ("chain", "dnd5e")


def test_a_fight_with_a_system_of_its_own_stands_alone_until_it_is_moved(saga):
    assert "in no campaign" in saga("new Loose --system chain")
    saga("add Cy --pc --hp 9", "add Ada --pc --hp 9", "start")
    assert "undo -e party" in told(saga, "rest")
    moved = saga("campaign move")
    assert "New in the party: Cy." in moved and "stays in this fight: Ada." in moved
    saga("damage 2 cy ada", "end-fight")
    assert party(saga) == {"Ada": 30, "Bo": 24, "Cy": 7}


def test_a_token_in_the_game_masters_folder_does_not_get_their_current_fight(saga):
    token = token_of(saga("campaign invite Ann ada --json"))
    saga("new Secret")
    assert saga.view(f"--token {token}")["phase"] == "PHASE_PARTY"
    assert saga.view()["name"] == "Secret"


def test_a_newcomer_asks_and_is_let_in(saga, ann, seat):
    (join,) = re.findall("turnlog (join .*)", saga("campaign open"))
    assert join in saga("campaign open")
    ben = seat()
    assert "you can ask for: Bo." in ben.refused(join)
    assert "not let you in yet" in ben(f"{join} --as Ben --play bo")
    assert "turnlog watch" in ben.refused("heal 1 bo")
    assert "Ben asks to play Bo." in saga("show")
    assert "Ann plays Ada too." in saga("campaign admit ben bo ada")
    ben("damage 1 bo")
    saga("campaign close")
    assert "no longer lets anyone in" in seat().refused(f"{join} --as Eve")


def test_the_join_link_comes_as_a_qr_code(terminal, server):
    owner = terminal(token=f"{server.url}/#token={server.token}", server=server.address)
    printed = owner("campaign new Open --system chain", "campaign open")
    (link,) = re.findall(rf"Link: ({server.url}/#join=.*)", printed)
    lines = [line for line in printed.splitlines() if line.startswith("█")]
    dark = [[square in half for square in line[2:-2]] for line in lines for half in (" ▄", " ▀")]
    assert dark[2:-1] == [list(map(bool, row)) for row in segno.make_qr(link).matrix]


def test_a_link_is_replaced_and_revoking_asks_first(saga, ann, seat, monkeypatch):
    again = seat(token_of(saga("campaign relink ann --json")))
    assert "revoked" in ann.refused("show")
    saga("new Ambush", "start")
    assert "this fight only" in told(saga, "invite Guest --role spectator")
    assert re.search("Guest .* this fight .* Ann player Ada all fights", told(saga, "people"))
    assert "--yes" in saga.refused("revoke ann")
    assert "whole name" in saga.refused("campaign revoke an --yes")
    for answer, status in (("n", 0), ("y", 1)):
        monkeypatch.setattr(sys, "stdin", Keyboard(f"{answer}\n"))
        saga.run("campaign revoke an")
        assert again.run("show").status == status
    assert seat(token_of(saga("campaign relink ann --json"))).view()["name"] == "Ambush"


def test_a_player_imports_their_own_sheet_and_keeps_what_the_file_lacks(saga, ann, tmp_path):
    (sheet := tmp_path / "ada.csv").write_text("Name,HP,AC,Hidden,Note\nAda Stormborn,38,17,yes,Mine\n")
    saga("edit ada --note Cursed")
    ann(f"import-sheet {sheet}")
    ada = saga.combatants()["Ada"]["sheet"]
    assert (ada["max_hp"], ada["armor_class"], ada["note"], len(ada["actions"])) == (38, 17, "Cursed", 1)
    assert "visibility" not in ada
    assert "do not play" in ann.refused(f"import-sheet {sheet} bo")
    assert "whose sheet" in saga.refused(f"import-sheet {sheet}")


def test_an_import_shows_only_the_sheet_that_it_takes(saga, tmp_path):
    (file := tmp_path / "all.csv").write_text(ROSTER.replace("Ada,30", "Ada,33"))
    said = told(saga, f"import-sheet {file} ada")
    assert "1 combatant " in said and "Ada Party 33" in said
    assert "Bog witch" not in said and "Bo " not in said


def test_a_start_tells_of_no_change_to_the_settings(saga):
    saga("new Ford", "add Orc")
    assert "set" not in told(saga, "start ford")
    assert "Ford is set up with the default settings." in told(saga, "log --kind configured")
    changed = told(saga, "configure --auto-roll --turn-seconds 30")
    assert "Ford is set up with automatic rolls; turns of 30 seconds." in changed


def test_the_library_comes_before_the_bestiary(saga, ann):
    saga("new Ambush", "add --monster 'Troll x2' --hp 99 --hidden", "library save troll", "new Bridge")
    saga("add --monster troll", "add --monster goblin")
    troll = saga.combatants()["Troll"]
    assert (troll["vitals"]["hp"], "visibility" in troll["sheet"], len(troll["effects"])) == (99, False, 1)
    assert [one["name"] for one in json.loads(saga("library list --json"))] == ["Bog witch", "Troll"]
    assert "whole name" in saga.refused("library remove bog")
    saga("library remove bog witch")
    assert "no 'bog witch'" in saga.refused("add --monster 'bog witch'")
    assert "game master" in ann.refused("library list")


def test_things_are_found_by_their_external_ids(saga, ann):
    saga("campaign configure --external-id chat=7", "campaign member ann --external-id chat=7")
    saga("new Ambush --external-id chat=7")
    found = saga("campaign find chat=7")
    assert all(part in found for part in ("The fight Ambush", "The campaign Saga", "Ann ("))
    saga("configure --external-id chat=")
    assert "Ambush" not in saga("campaign find chat=7")


def test_one_terminal_keeps_its_account_and_its_seats_at_other_tables(saga, gm, server):
    name = uuid4().hex
    token = token_of(gm(f"campaign new {name} --system side", "campaign invite Sam --json"))
    assert "Sam plays nobody" in saga(f"join {token} --server {server.address}")
    assert "follows the group" in saga.refused("use party")
    assert party(saga) == {}
    saga("campaign use saga", "damage 1 ada")
    assert name in saga(f"campaign use {name}", "campaign list")
    saga("campaign use saga")
    assert "--yes" in saga.refused("campaign delete saga")
    saga("campaign delete saga --yes")
    assert "No campaign is current" in saga.refused("campaign show")


def test_the_owner_keeps_accounts(gm, seat):
    name = uuid4().hex
    club = seat(token_of(gm(f"account new {name} --fights 1 --json")))
    club("new Theirs --system chain")
    assert "at most 1 " in club.refused("new More --system chain")
    assert "Theirs" in gm(f"list --account {name}") and "Theirs" not in gm("list")
    assert "1 of 5" in gm(f"account change {name} --fights 5")
    assert "owner token" in club.refused("account new Friend")
    assert "--yes" in gm.refused(f"account revoke {name}")
    gm(f"account revoke {name} --yes")
    assert "revoked" in club.refused("list")
    assert "Theirs" in seat(token_of(gm(f"account relink {name} --json")))("list")
