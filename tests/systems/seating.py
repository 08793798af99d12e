"""Short words for the tests of systems with places."""

import pytest

from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import GAME_MASTER, Play

HERO = {"player_character": True}


def started(system, options=None, seed=0, **sheets):
    play = Play(system, options, seed=seed)
    for name, sheet in sheets.items():
        play.add(name, **{"max_hp": 10} | sheet)
    play.do("start_fight")
    return play


def enter(play, **faces):
    for name, face in faces.items():
        play.roll(name, *(face if isinstance(face, tuple) else (face,)))
    return play


def names(play):
    return ["+".join(actors) for _, actors in play.order]


def rest_of_round(play):
    """Ends turns until the round does, and gives who had them."""
    number, actors = play.fight.round, []
    while play.fight.round == number:
        actors.append("+".join(play.active))
        play.do("end_turn")
    return actors


def awaited(play, by=GAME_MASTER):
    return [prompt for prompt in play.view(by).prompts if not prompt.optional]


def offered(play, by=GAME_MASTER):
    return [option.label for prompt in play.view(by).prompts for option in prompt.options]


def act(play, actor, kind, **fields):
    return play.do("record_action", actor_id=actor, kind=kind, **fields)


def barred(play, actor, kind, why, **fields):
    with pytest.raises(Refusal, match=why):
        act(play, actor, kind, **fields)


def hurt(play, target, amount):
    play.do("damage", target_ids=[target], amount={"expression": str(amount)})


def told(play, by=GAME_MASTER):
    """The whole log in sentences."""
    return " ".join(one.text for number in range(1, len(play.log) + 1) for one in play.events(by, number))
