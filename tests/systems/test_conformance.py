import subprocess
import sys

import pytest

from tests.slow import slow
from turnlog.v1 import event_pb2 as ev
from turnlog_service.encounter.engine import replay
from turnlog_service.encounter.state import Place
from turnlog_service.encounter.system import Notice, Placing, Question, System
from turnlog_service.refusal import not_now
from turnlog_service.systems.fixed_places import FixedPlaces
from turnlog_service.testing.conformance import Nonconformance, check
from turnlog_service.testing.play import Play


@pytest.mark.parametrize("first_seed", [0, *slow(3, 6, 9)])
def test_every_installed_system_conforms(system_id, first_seed):
    check(system_id, fights=3, first_seed=first_seed)


class Sound(FixedPlaces):
    id = name = summary = "sound"


class Crashes(Sound):
    def after_fall(self, table, combatant):
        raise KeyError(combatant.id)


class ChangesThingsBeforeRefusing(Sound):
    def check_start(self, fight):
        fight.groups.clear()
        raise not_now("NOT_TODAY", "No.")


class KeepsStateOfItsOwn(Sound):
    reduces = frozenset({"turn_began"})

    def __init__(self):
        self.turns = 0

    def reduce(self, fight, event):
        self.turns += 1
        return str(self.turns).encode()


class ChangesStateInPlace(Sound):
    def open_turn(self, table, turn):
        table.fight.combatants[turn.actor_ids[0]].sheet.armor_class += 1


class ShowsAFoesBonus(Sound):
    def notices(self, fight):
        return [Notice(f"Bonus {who.sheet.initiative_bonus}", public=True) for who in fight.standing()]


class NamesTheHidden(Sound):
    def open_turn(self, table, turn):
        table.emit(ev.Ruled(text=f"Go, {table.fight.combatants[turn.actor_ids[0]].name}!", public=True))


class NamesTheHiddenInARefusal(Sound):
    def forbids(self, fight, actor, action):
        return f"Not while {', '.join(fight.combatants)} look on."


class AsksForEver(Sound):
    def asks(self, fight):
        if fight.last_turn and not fight.active:
            yield Question(
                "again", "Sure?", (), [ev.ChoiceMade(option={"id": "yes"}).option], lambda *_: None
            )


class NeverStopsRuling(Sound):
    def between_turns(self, table):
        table.emit(ev.Ruled(text="Hmm."))


class PlacesTwice(Sound):
    def placings(self, fight, entrants):
        return 2 * list(super().placings(fight, entrants))


class ForgetsLatecomers(Sound):
    def joins_mid_round(self, fight):
        return False


class SeatsLatecomersOnTakenRanks(System):
    id = name = summary = "careless"

    def keeps_order(self, fight):
        return True

    def placings(self, fight, entrants):
        return [Placing((index,), "next", Place(who.id, "in line")) for index, who in enumerate(entrants)]


def test_the_system_that_the_broken_ones_build_on_conforms():
    check(Sound(), fights=4)


@pytest.mark.parametrize(
    ("broken", "failing", "finding"),
    [
        (Crashes, "crash", "KeyError"),
        (ChangesThingsBeforeRefusing, "refusal", "the fight changed"),
        (KeepsStateOfItsOwn, "replay", "differs from the live state"),
        (ChangesStateInPlace, "undo", "earlier state"),
        (ShowsAFoesBonus, "secrets", "73001"),
        (NamesTheHidden, "secrets", "Go, Unseen"),
        (NamesTheHiddenInARefusal, "secrets", "is told"),
        (AsksForEver, "dead end", "never ends round"),
        (NeverStopsRuling, "dead end", "never stop coming"),
        (PlacesTwice, "order", "twice in the slot"),
        (ForgetsLatecomers, "latecomers", "no turn"),
        (SeatsLatecomersOnTakenRanks, "latecomers", "simultaneous"),
    ],
)
def test_each_check_fails_on_a_system_that_breaks_it(broken, failing, finding):
    with pytest.raises(Nonconformance, match=finding) as raised:
        check(broken())
    assert raised.value.check == failing
    assert "first_seed=" in raised.value.__notes__[0]


def test_the_undo_check_fails_if_the_roll_counter_rewinds(monkeypatch):
    def rewinding(system, encounter, events, past):
        state = replay.evolve(system, encounter, events, past)
        earlier = past.get(replay.restores(events[0]), state)
        return replay.replace(state, ledger=earlier.ledger)

    monkeypatch.setattr("turnlog_service.encounter.engine.decide.evolve", rewinding)
    with pytest.raises(Nonconformance, match=r"undo: the next roll is number \d+ again"):
        check(Sound())


@pytest.mark.parametrize(
    ("system", "status", "said"), [("pf2e", 0, "pf2e conforms"), ("x", 1, "no system 'x'")]
)
def test_an_author_runs_it_in_one_line(system, status, said):
    command = [sys.executable, "-m", "turnlog_service.testing", system, "--fights", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status
    assert said in done.stdout + done.stderr and "Traceback" not in done.stderr


def test_the_service_makes_no_roll_for_an_actor_who_was_just_removed():
    play = Play("chain", settings={"auto_roll": True})
    for name in ("Ada", "Bo", "Orc"):
        play.add(name, player_character=name != "Orc")
    play.do("start_fight")
    play.choose("Ada")
    assert not any(event.HasField("rolled") for event in play.do("remove_combatants", combatant_ids=["Ada"]))
    assert play.active == ["Orc"]
