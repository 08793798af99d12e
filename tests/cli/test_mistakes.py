import json
import socket

import pytest

from turnlog import names
from turnlog_service.cli import build

CAST = [
    "Goblin 1",
    "Goblin 12",
    "Goblin Shaman",
    "Adult Red Dragon",
    "Éowyn",
    "Will-o'-Wisp",
    "龍",
    "???",
    "Al",
    "Alba",
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("g1", "Goblin 1"),
        ("GOBLIN12", "Goblin 12"),
        ("sham", "Goblin Shaman"),
        ("red drag", "Adult Red Dragon"),
        ("eow", "Éowyn"),
        ("willowisp", "Will-o'-Wisp"),
        ("龍", "龍"),
        ("???", "???"),
        ("al", "Al"),
    ],
)
def test_a_name_is_found_as_people_type_it(typed, meant):
    assert names.pick(typed, CAST, "combatant", lambda name: [name]) == meant


@pytest.mark.parametrize("typed", ["gob", "a", "goblin 2", "", "!", "dragon red"])
def test_a_name_that_fits_several_or_none_is_refused(typed):
    with pytest.raises(names.UnclearName):
        names.pick(typed, CAST, "combatant", lambda name: [name])


MISTAKES = {
    "new": "--system",
    "new -s nosuch": "advancer",
    "new -s chain --roster /no/such/file.csv": "file.csv",
    "new -s chain --pick Goblin": "--roster",
    "new -s adnd2e -o mode=sideways": "individual",
    "new -s advancer --ruleset plain -o fast": "no options",
    "new -s advancer -o fast": "edition=",
    "add": "adds nobody",
    "add Imp --hp lots": "--hp",
    "add Imp --hp 99999999999999": "--hp",
    "add Imp --dex -3": "--dex",
    "add Imp --ac 99999999999": "--ac",
    "add Imp --hp 9999999": "--hp: Hit points may be at most",
    "add Imp --init-bonus 9999999": "--init-bonus: An initiative bonus may be at most",
    "vitals ogre --hp 60": "59 hit points. Raise them first, with `turnlog edit",
    "start": "started already. See `turnlog show`",
    "side Elves --remove": "'Elves'. `turnlog side` lists",
    "group Elves --remove": "'Elves'. `turnlog group` lists",
    "fork --system chain": "--survivors",
    "export -o fight.pdf": "Cannot write .pdf",
    "add Imp x5000": "1,000",
    "add Imp --external-id abc": "PROGRAM=ID",
    "add Imp --trait pace=hasted --trait slowed": "one value",
    "edit ogre": "changes nothing",
    "damage 3": "who takes it",
    "damage 3 gob": "Goblin 1, Goblin 2",
    "damage 3 goblin 7": "goblin 7",
    "damage 3 ,": "empty",
    "damage ogre 3": "'ogre' is neither a number nor dice. Give the amount first",
    "damage goblin 2 1d6": "amount first",
    "heal ogre 3": "as in `heal 2d6 ogre`",
    "heal ogre": "amount first",
    "heal 3": "who takes it",
    "effect ogre Slow": "The effect comes first",
    "damage 2d ogre": "as dice",
    "damage 2d6 ogre --faces 3": "faces",
    "damage 2d6 ogre --faces x,y": "whole numbers",
    "damage 1d6 ogre --faces 99999999999": "whole numbers",
    "act dance": "melee",
    "act melee --damage 3": "needs a target",
    "act melee --reaction": "--by",
    "act melee ogre --outcome maybe": "miss",
    "declare mira melee": "settled",
    "declare mira waltz": "action=",
    "roll-due ogre": "No roll",
    "choose mira": "No choice",
    "move ogre": "--before",
    "vitals ogre": "changes nothing",
    "vitals ogre --hp 99999999999": "--hp",
    "effect Bless mira -c": "--by",
    "effect Bless mira --rounds 2 --until-end mira": "one duration",
    "end-effect bless": "There is none",
    "show --at 1 --round 1": "not both",
    "show --at -1": "--at",
    "show -e 0123456789abcdef": "turnlog list",
    "show --server 'http://x y'": "HOST:PORT",
    "show --server 127.0.0.1:99999": "HOST:PORT",
    "show --token wrong": "token",
    "show --token é": "token",
    "show --tls-ca /no/such.pem": "such.pem",
    "log --kind gossip": "rolled",
    "redo": "edo",
    "revoke nobody": "There is none",
    "roll 1d0": "side",
    "roll d6 --jsn": "--json",
    "demo": "--system",
    "demo -s chain --export /no/such/folder/a.jsonl": "folder",
    "frobnicate": "frobnicate",
}


def test_a_mistake_gets_a_message_and_changes_nothing(ambush):
    before = ambush.view()
    said = {line: ambush.refused(line) for line in MISTAKES}
    assert {line: said[line] for line, words in MISTAKES.items() if words not in said[line]} == {}
    assert ambush.view() == before


def test_markup_and_escape_codes_stay_text(ambush):
    ambush("add '[red]x[/]' --side '[/b]:fire:' --note '[/i]'", "effect '[link=a]Hex' '[red]x[/]'")
    ambush("invite '[/u]Bo'", "configure --name '[/]'")
    for line in (
        ["add", "a\x1b[2Jb"],
        ["note", "a\x1b]0;b\x07\x9b\u202e\nThe fight ends."],
        ["use", "\x1b[2J"],
    ):
        ran = ambush.run(line)
        assert not set(ran.out + ran.err) & set("\x1b\x07\x9b\u202e")
    shown = "".join(map(ambush, ("show", "log", "side", "people", "sheet '[red]x[/]'", "log --json")))
    for text in ("[red]x[/]", "[/b]:fire:", "[/i]", "[link=a]Hex", "[/u]Bo"):
        assert text in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert "The fight ends." not in [line.strip() for line in shown.splitlines()]


def test_a_server_that_is_down_is_named(terminal):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        message = terminal(server=address).refused("show")
    assert address in message
    assert "turnlog serve" in message


def test_the_http_port_is_told_from_the_grpc_port(terminal, server):
    message = terminal(server=server.url.removeprefix("http://"), token=server.token).refused("list")
    assert "Give --server the gRPC port" in message


def test_a_third_side_is_told_how_to_join_a_coalition(gm):
    gm("new -s advancer", "add Mira --pc", "add Orc", "add Wolf --side Wolves")
    assert "`turnlog side NAME --coalition COALITION`" in gm.refused("start")
    assert "The side Wolves is hostile, in the coalition bad." in gm("side Wolves --coalition bad")
    renamed = gm("side Foes --coalition bad --rename Orcs")
    assert "The side Foes is now called Orcs, and is hostile, in the coalition bad." in renamed
    gm("start")


def test_a_damaged_memory_is_named(gm, tmp_path):
    gm("new -s chain")
    (tmp_path / "home" / "cli.json").write_text("{")
    assert "cli.json" in gm.refused("show")


def test_every_command_has_help_and_a_name_of_its_own(terminal):
    commands = [command.name for command in build().registered_commands]
    assert len(commands) == len(set(commands))
    for name in commands:
        assert f"turnlog {name}" in terminal()(f"{name} --help")


def test_roll_needs_no_server(terminal):
    rolled = json.loads(terminal()("roll -1 + 2d6 --faces 3,4 --json"))
    assert (rolled["total"], [die["face"] for die in rolled["dice"]]) == (6, [3, 4])
    assert 100 < json.loads(terminal()("roll 100d6 --json"))["total"] < 600


def test_a_number_after_an_option_stays_with_its_name(ambush):
    ambush("damage 4 --half goblin 2")
    assert (ambush.hp()["Goblin 1"], ambush.hp()["Goblin 2"]) == (7, 5)
    assert "Brannoc takes 3 damage from Goblin 2" in ambush("damage 3 brannoc --by goblin 2")
    assert "Ogre takes 5 damage from Brannoc" in ambush("damage --by brannoc 5 ogre")


@pytest.mark.parametrize("typed", ["2d1 +2", "2d1 + 2", "2d1+ 2", "2d1 + 3d1 - 1", "(1d1 + 1) * 2"])
def test_dice_may_be_parted_by_spaces(ambush, typed):
    before = ambush.hp()
    ambush(f"damage {typed} ogre", f"act melee ogre --damage {typed}", f"add Imp --hp {typed}")
    assert ambush.hp() == before | {"Ogre": 51, "Imp": 4}
    assert "= 4" in ambush(f"check {typed}")


@pytest.mark.parametrize("faces", ["3 4", "3, 4", "3,4"])
def test_faces_may_be_parted_by_spaces(ambush, faces):
    assert "Ogre takes 7 damage" in ambush(f"damage 2d6 ogre --faces {faces}")


def test_the_zero_of_a_physical_die_is_explained(terminal):
    assert "Enter its 0 as 100" in terminal().refused("roll d% --faces 00")


def test_a_fork_finds_its_system_by_the_start_of_its_name(ambush):
    ambush("fork --survivors --system grey")
    assert ambush.view()["system_id"] == "greyhawk"


def test_a_real_card_is_entered_for_the_one_whose_draw_it_is(gm):
    gm("new -s savage-worlds", "add Mira --pc", "add Orc x2", "start")
    assert "dealt at the table to Mira" in gm.refused("choose --for orc 9 of clubs")
    assert "Mira draws the 9 of clubs" in gm("choose --for mira 9 of clubs")
    assert "Orc draws the 2 of clubs" in gm("choose 2 of clubs --for orc 2")
