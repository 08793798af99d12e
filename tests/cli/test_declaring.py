import json


def test_words_add_to_a_saved_action_in_any_order(gm):
    gm("new -s greyhawk", "add Fighter --pc", "action fighter Long sword --category melee", "start")
    for words in ("long sword move", "move long sword", "move long", "actions=move long sword"):
        assert "Long sword (melee, move)" in gm(f"declare fighter {words}")
    assert "Use Long sword, or" in gm.refused("declare fighter move lance")
    (odds,) = json.loads(gm("odds fighter --json"))["combatants"][0]["actions"]
    assert (odds["summary"], len(odds["landings"])) == ("Long sword (melee, move)", 11)
