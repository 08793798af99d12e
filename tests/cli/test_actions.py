"""Actions at a terminal, as a game master and as a player."""

import pytest

from turnlog_service.rulesets import registry

PARTY = ("mira", "brannoc", "odo", "ilse")


@pytest.fixture
def lair(gm):
    """Mira is up. The dragon follows the party, and the goblins come last."""
    heroes = (
        f"add {name.title()} --pc --hp 500 --ac 15 --stat dex=1 --rolled {20 - at}"
        for at, name in enumerate(PARTY)
    )
    gm(
        "new Lair -s dnd5e",
        *heroes,
        "add --monster 'Adult Red Dragon' --rolled 10",
        "add Goblin x5 --hp 30 --ac 15 --stat dex=2 --rolled 2",
    )
    gm("action mira Fireball --damage 8d6 [fire] --save dex --dc 15 --half --uses 2")
    gm("action party Long sword --bonus 7 --damage 1d8 + 4", "start")
    return gm


@pytest.fixture
def ann(lair, terminal, server):
    return terminal(server=server.address, token=lair("invite Ann mira").split("Token: ")[1].split()[0])


def test_an_attack_is_one_command_and_so_is_a_fireball_on_five(lair, ann):
    told = ann("attack goblin 2 --with long sword --faces 8 3")
    assert "Mira hits Goblin 2.\n" in told and "15" not in told.replace("= 15", "")
    told = ann("attack goblins --with fireb --faces 1,1,1,1,1,1,1,1 --next")
    assert (told.count("the dexterity save."), told.count("rolls")) == (5, 1)
    hp = lair.hp()
    assert hp["Goblin 2"] in (15, 19) and all(hp[f"Goblin {number}"] in (22, 26) for number in (1, 3, 4, 5))


def test_an_adult_red_dragons_whole_round_takes_at_most_eight_commands(lair):
    sent = []

    def dragon(line):
        sent.append(line)
        return lair(line)

    for _ in range(2):
        lair("next")
        assert "Tail Attack (legendary) on Odo" in dragon("attack odo --with tail")
    lair("next")
    dragon("choose pass")
    lair("next")
    dragon("attack --with detect")
    dragon("attack party --with frightful --outcome success")
    told = dragon("attack mira brannoc --with multiattack --next")
    assert [told.count(f"acts: {name} ") for name in ("Bite", "Claw")] == [1, 2]
    lair("next")
    told = dragon("attack party --with wing --roll-saves")
    assert (told.count("the dexterity save ("), "Round 2 opens." in told, len(sent)) == (4, True, 7)


def test_a_players_save_waits_for_them_and_the_game_master_settles_or_overrules_the_others(lair, ann):
    lair("attack mira brannoc odo --by dragon --reaction --with breath --damage 20")
    assert "Mira fails the dexterity save.\n" in ann("roll-due --faces 19")
    assert "--for" in lair.refused("choose success")
    lair("choose success --for brannoc", "choose skip")
    assert [lair.hp()[name] for name in ("Mira", "Brannoc", "Odo")] == [480, 490, 500]
    lair("overrule saved mira --reason Shield")
    assert lair.hp()["Mira"] == 490


def test_an_earlier_outcome_is_overruled_by_its_number_in_the_log(lair):
    lair("attack g1 g1 --with long --faces 15 15 1 8")
    first = lair("log --kind judged").split("[event ")[1].partition("]")[0]
    lair(f"overrule miss --event {first}")
    assert lair.hp()["Goblin 1"] == 18
    assert "is a critical hit, not a miss" in lair("overrule critical hit g1")


def test_the_only_action_needs_no_name_and_a_group_acts_as_one(lair):
    lair("action goblins Spit --damage 1", "next", "choose pass")
    assert "acts: Long sword" in lair("attack dragon")
    assert lair("attack odo --by goblins --reaction").count("reacts: Spit") == 5


def test_options_change_a_saved_action_for_once_or_make_one_up(lair):
    lair(
        "attack g1 --with long --damage 9 --faces 15",
        "attack g2 --bonus 0 --damage 1d4 --if advantage --faces 1 15 2",
    )
    assert (lair.hp()["Goblin 1"], lair.hp()["Goblin 2"]) == (21, 28)
    assert "+7 to hit; 1d8 + 4" in lair("sheet mira")


def test_what_depends_on_range_is_hinted_at(lair):
    lair("effect prone g1")
    assert "Goblin 1 is prone: --if close or --if far may apply." in lair("attack g1 --with long")


def test_saving_an_action_says_what_it_now_does(lair):
    said = lair("action odo Torch --damage 1 --effect Burning --ongoing 1d4 [fire] --rounds 2")
    assert "Torch: always hits; 1; Burning (2 rounds, 1d4 [fire] a round).\n" in said
    assert "Torch: +2 to hit; 1;" in lair("action odo torch --bonus 2")
    lair("action odo tor --remove")
    assert "Torch" not in lair("sheet odo")


def test_counters_are_added_spent_filled_and_removed(lair, ann):
    lair("counter mira Spell slots --max 3 --refresh short-rest")
    assert "2 of 3 left: Spell slots" in ann("counter mira slots")
    assert "0 of 3" in ann("counter mira slots --left 0")
    assert "3 of 3" in lair("counter mira slots --fill")
    lair("counter mira slots --remove")
    assert "slots" not in ann("sheet mira")


def test_the_dead_are_not_caught_by_a_groups_name_or_by_everyone(lair):
    lair("vitals odo g1 --dead", "damage 1 everyone", "attack goblins party --damage 2", "heal 9 odo")
    assert [lair.hp()[name] for name in ("Mira", "Odo", "Goblin 1", "Goblin 2")] == [497, 500, 30, 27]


def test_a_number_after_a_condition_is_its_value(gm):
    gm("new -s pf2e", "add Orc x2 --hp 9", "effect frightened 2 orc 1", "effect Marked 2 orc 1")
    borne = [[(e["name"], e.get("value")) for e in who["effects"]] for who in gm.combatants().values()]
    assert borne == [[("frightened", 2), ("Marked", None)], [("Marked", None)]]


def test_a_saved_action_is_declared_and_then_used_without_its_name(gm, cast):
    gm("new -s advancer", *cast, "action mira Magic missile --casting-time 1 --damage 5", "start")
    assert "Use Magic missile, or" in gm.refused("declare mira missle")
    assert "Magic missile (1-segment spell" in gm("declare mira the mage magic missile in_melee")
    assert "declares: missile." in gm("declare mira missile")
    gm("declare mira magic", "declare rest --nothing", "roll-due")
    assert "Ogre takes 5 damage from Mira the Mage" in gm("attack ogre")


MISTAKES = {
    "attack g1": "--with, one of: Fireball, Long sword",
    "attack --with long": "needs a target",
    "attack g1 --with lance": "Choose from: Fireball, Long sword",
    "attack g1 --with bite": "not the turn of 'Adult Red Dragon'",
    "attack mira --by g1": "has no saved action",
    "attack g1 --with long --faces 20 3": "needs more faces",
    "attack g1 --with long --faces 10 3 3": "takes 2 of the 3 faces",
    "attack g1 --with long --if flanking": "advantage",
    "attack g1 --with long --outcome success": "does not fit",
    "attack g1 --dc 12": "names no save",
    "attack g1 --save luck": "strength, dexterity",
    "attack g1 --damage 1 --ongoing 1": "--effect",
    "overrule miss": "no such attack",
    "overrule maybe": "critical_hit",
    "action mira Zap --damage 2d": "as dice",
    "action mira Zap --counter slots": "no counter on the sheet",
    "action mira Zap --effect Prone --save-ends": "--save",
    "action mira Zap --remove": "Choose from",
    "counter mira arrows": "Choose from: Fireball",
    "counter mira fireball --spend 3": "2 of 'Fireball' left",
    "counter mira fireball --fill --left 1": "only one",
    "counter mira fireball --remove": "`turnlog action`",
    "effect prone 2 dragon": "has no value",
    "effect Burning g1 --dc 12": "no save",
    "stabilize mira": "not dying",
    "drop-concentration mira": "`turnlog show`",
    "vitals mira --mark failures": "failures=1",
    "new -s dnd5e --ruleset gurps": "old-school",
    "add Imp --stat thac0=19": "dexterity_save",
}


def test_a_mistake_gets_a_message_and_changes_nothing(lair, ann):
    before = lair.view()
    said = {line: lair.refused(line) for line in MISTAKES}
    assert {line: said[line] for line, words in MISTAKES.items() if words not in said[line]} == {}
    for line in (
        "overrule hit",
        "action mira Zap",
        "attack mira --by dragon --with bite",
        "counter dragon fire",
    ):
        assert "Bite" not in ann.refused(line)
    assert lair.view() == before


@pytest.mark.slow
@pytest.mark.parametrize("ruleset", registry.installed())
def test_the_demo_uses_saved_actions_under_each_ruleset(terminal, ruleset):
    told = terminal()(f"demo --system popcorn --ruleset {ruleset}")
    assert f"the ruleset {ruleset}." in told and " hits " in told and " won in round " in told
    assert "acts: Long sword" in told or "acts: Long bow" in told
