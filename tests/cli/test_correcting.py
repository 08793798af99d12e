def _order(gm):
    view = gm.view()
    name = {who["id"]: who["sheet"]["name"] for who in view["combatants"]}
    return [name[place["combatant_id"]] for slot in view["slots"] for place in slot["places"]]


def _three(gm):
    gm(
        "new --system dnd5e",
        "add Tavi --pc --rolled 19",
        "add Orla --pc --rolled 12",
        "add Brute --rolled 6",
        "start",
    )


def test_someone_moved_before_the_active_turn_is_next(gm):
    _three(gm)
    assert "Then: Orla" in gm("move orla --before tavi")
    assert "The turn of Orla" in gm("next")


def test_two_swap(gm):
    _three(gm)
    gm("move orla --swap brute")
    assert _order(gm) == ["Tavi", "Brute", "Orla"]


def test_a_called_out_total_and_a_bonus_die(gm):
    gm("new --system dnd5e", "add Seer --pc --init-bonus 2", "add Brute --rolled 23", "start")
    assert "count 26" in gm("edit seer --rolled 26")
    assert "count 27" in gm("initiative brute --bonus 1d4 --bonus-faces 4")
    assert _order(gm) == ["Brute", "Seer"]
    assert "--rolled" in gm.refused("initiative brute")


def test_a_declaration_is_overridden(ambush):
    assert "override" in ambush.refused("declare mira melee")
    ambush("declare mira melee --override")
    assert ambush.combatants()["Mira the Mage"]["declared"] == "melee"


def test_a_lost_spell_is_marked_and_so_is_its_undoing(ambush):
    ambush("damage 2 mira")
    assert any(line.startswith("lost") and "Mira" in line for line in ambush("show").splitlines())
    assert "(undone)" not in ambush("log --kind spell_lost")
    assert "Mira the Mage takes 2 damage" in ambush("undo")
    assert "(undone)" in ambush("log --kind spell_lost")
    ambush("redo")
    assert "(undone)" not in ambush("log")


def test_a_latecomer_joins_next_round_unless_placed(ambush):
    ambush("add Wolf")
    assert "joins next round" in ambush("show")
    assert "joins next round" not in ambush("move wolf --last")


def test_the_turn_clock_is_set(gm):
    gm("new --system dnd5e --turn-seconds 45")
    assert "--turn-seconds 45" in gm("configure --auto-roll")
