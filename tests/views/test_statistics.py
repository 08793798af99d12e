"""A player learns hit or miss, and never a foe's numbers, dice or actions.

Twin fights differ in all of those, but by margins that leave every outcome the same. So whatever a player is
shown or told must be the same in both.
"""

from functools import cache
from random import Random

import pytest

from tests.encounter.fights import step
from turnlog_service.encounter.forms import describe
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import GAME_MASTER, SPECTATOR, Play, command, player
from turnlog_service.views import shown_fields

ADA = player("ada")
FOES = ("soft", "hard")


def actions(save, bonus, dc, damage, uses):
    attack, ongoing = (
        {"attack_bonus": bonus, "damage": damage},
        {"damage": damage, "save": save, "save_dc": dc},
    )
    burn = {"name": "Burning", "recurring": ongoing, "duration": {"rounds": 1}}
    return [
        {"name": "Swing", **attack},
        {"name": "Sting", **attack, "save": save, "save_dc": dc, "save_damage": damage, "effects": [burn]},
        {"name": "Flurry", "multiattack": ["Swing", "Swing"]},
        {"name": "Blast", "save": save, "save_dc": dc, "damage": damage, "half_on_save": True, "uses": uses},
    ]


def twin(system_id, other):
    """`other` is 0 or 1."""
    play = Play(system_id)
    ruleset = play.rules.ruleset
    fields, save = {field.name for field in describe(ruleset.stats_type).fields}, (*ruleset.saves, "luck")[0]

    def stats(bonus, number):
        every = {"strength_save": bonus, "fortitude": bonus, "save_death": number, "thac0": number - 20}
        return {name: value for name, value in every.items() if name in fields}

    own = actions(save, 40, 12, "1d6[fire]+1d6[cold]", 99)
    play.add("ada", player_character=True, max_hp=9999, armor_class=10, actions=own, stats=stats(1, 10))
    for key in FOES:
        theirs = actions(save, 50 + other, 70 + other, ("2d1+1[fire]", "1d1+1d1+1[fire]")[other], 90 + other)
        play.add(
            key,
            max_hp=9000 + other,
            armor_class={"soft": 3, "hard": 190}[key] + other,
            stats=stats({"soft": -50, "hard": 50}[key] + other, 29 + other),
            actions=theirs + [{"name": "Trick", "uses": 1}] * other,
            counters=[{"name": ("Luck", "Fate")[other], "max": 2 + other}],
            resistances=["fire 1"] * other,
            vulnerabilities=["cold 2"] * (1 - other),
            immunities=[("acid", "poison")[other]],
        )
    play.do("damage", target_ids=FOES, amount={"expression": "100"})
    return play


def request(play, random):
    caller = random.choice((ADA, GAME_MASTER))
    actor, target = ("ada", random.choice(FOES)) if caller is ADA else (random.choice(FOES), "ada")
    kinds = [o.id for p in play.view().prompts if p.id.endswith(f":{actor}") for o in p.options]
    use = {
        "kind": kinds[0] if kinds else "",
        "turn": play.fight.turn,
        "actor_ids": [actor],
        "name": random.choice(("Swing", "Sting", "Flurry", "Blast", "Blast")),
        "target_ids": random.choice(([target], [target], list(FOES))),
        "reaction": actor not in play.active,
        "ask_for_faces": random.random() < 0.15,
    }
    if caller is GAME_MASTER:
        outcomes = (*play.rules.ruleset.attack_outcomes, *play.rules.ruleset.save_outcomes)
        overrule = command("overrule", outcome=random.choice(outcomes))
        return caller, random.choice((command("use_action", **use), overrule))
    faces = random.choice(([], [], [15], [15, 2], [15, 2, 3], [20, 2, 3], [15, 15, 2, 3, 4]))
    guess = random.choice(("Trick", "Luck", "Swing"))
    return caller, random.choice(
        (
            *[command("use_action", faces=faces, **use)] * 5,
            command("roll_due"),
            command("use_action", **use | {"actor_ids": random.choice(([], [target])), "name": guess}),
            command("set_counter", combatant_id=target, name=guess, spend=3),
            command("declare", combatant_ids=[target], action=guess),
            command("drop_concentration", combatant_id=target),
            command("stabilize", target_id=target),
        )
    )


def seen(play, caller, sent):
    try:
        play.submit([sent], caller)
    except Refusal as refusal:
        return [refusal.args, vars(refusal)] if caller is ADA else []
    return [(play.view(viewer), play.events(viewer)) for viewer in (ADA, SPECTATOR)]


def play_both(system_id):
    twins, random = [twin(system_id, other) for other in (0, 1)], Random(system_id)
    for _ in range(20):
        for play in twins:
            step(play)
        for _ in range(8):
            sent = request(twins[0], random)
            assert seen(twins[0], *sent) == seen(twins[1], *sent), sent
    for revision in range(1, len(twins[0].log) + 1):
        assert twins[0].events(ADA, revision) == twins[1].events(ADA, revision)
    return twins[0]


def test_a_player_is_shown_the_same_whatever_the_foes_statistics(system_id):
    judged = [event.judged.attempt for events in play_both(system_id).log for event in events]
    tried = {(attempt.actor_id == "ada", bool(attempt.save)) for attempt in judged if attempt.actor_id}
    assert len(tried) == 4, "Both sides must have attacked, and called for saves"


@pytest.mark.parametrize("field", ["against", "total"])
def test_the_twins_differ_if_an_outcome_shows_its_figures(monkeypatch, field):
    monkeypatch.setitem(shown_fields.SHOWN, "Attempt", f"{shown_fields.SHOWN['Attempt']} {field}")
    monkeypatch.setattr(shown_fields, "_secrets", cache(shown_fields._secrets.__wrapped__))
    with pytest.raises(AssertionError):
        play_both("dnd5e")
