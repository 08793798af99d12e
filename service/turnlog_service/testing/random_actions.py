"""Seeded random actions, effects and circumstances for whichever ruleset a fight has."""

from random import Random
from typing import Any

from turnlog.v1.action_pb2 import Category
from turnlog_service.encounter.ruleset import Ruleset

Fields = dict[str, Any]

# Every sheet has these, so that any of them can be asked of anyone.
ACTION_NAMES = ("Swing", "Sting", "Flurry", "Blast", "Hex", "Mend", "Lash", "Parry")


class RandomActions:
    def __init__(self, ruleset: Ruleset, random: Random) -> None:
        self._ruleset, self._random = ruleset, random

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _save(self) -> Fields:
        save = self._random.choice(self._ruleset.saves or ("luck",))
        return {"save": save, "save_dc": self._random.choice((None, 8, 14, 14))}

    def recurring(self) -> Fields | None:
        ongoing = {"damage": self._random.choice(("1d4[fire]", "2")), "at_end": self._chance(0.5)}
        regeneration = {"healing": "1d4", "stopped_by": ["fire"]}
        return self._random.choice((None, None, ongoing, regeneration, self._save(), ongoing | self._save()))

    def effect_name(self) -> str:
        return self._random.choice(("Blessed", "Held", *self._ruleset.conditions))

    def _plan(self) -> Fields:
        duration = self._random.choice(({}, {"rounds": 1}, {"until": self._random.randint(1, 3)}))
        timing = {"duration": duration, "timed_by_source": self._chance(0.5)}
        return {"name": self.effect_name(), "recurring": self.recurring(), **timing}

    def saved(self, attack_bonus: int | None = None, save_dc: int | None = None) -> list[Fields]:
        """One of each name in `ACTION_NAMES`."""
        random = self._random
        bonus = attack_bonus or random.choice((None, 2, 6, 6))
        attack = {"attack": True, "attack_bonus": bonus, "damage": "1d4+1[slashing]+1d4[fire]"}
        save = self._save() | ({"save_dc": save_dc} if save_dc else {})
        timed = {"category": random.choice(Category.values()), "casting_time": random.choice((1, 3, 12))}
        return [
            {"name": "Swing", **attack},
            {"name": "Sting", **attack, **save, "save_damage": "1d4", "hit_effects": [self._plan()]},
            {"name": "Flurry", "multiattack": ["Swing", "Sting", "Swing"]},
            {"name": "Blast", **save, "damage": "2d4[fire]", "half_on_save": True, "recharge": 4},
            {"name": "Hex", **save, **timed, "effects": [self._plan()], "concentration": True, "uses": 3},
            {"name": "Mend", "healing": "1d6", "temporary": self._chance(0.2)},
            {"name": "Lash", **attack, "legendary_cost": int(self._chance(0.15))},
            {"name": "Parry", "reaction": True, "effects": [self._plan()]},
        ]

    def choice(self) -> Fields:
        """The fields of a `UseAction` that say what is used, and how."""
        random = self._random
        which: Fields = {"name": random.choice((*ACTION_NAMES, "Swing", "Blast", ""))}
        if self._chance(0.15):
            which = {"made_up": random.choice(self.saved())}
        outcomes = (*self._ruleset.attack_outcomes, *self._ruleset.save_outcomes)
        return which | {
            "faces": random.choice(([], [], [], [], [20], [1], [15, 2, 3], [3, 3], [19, 9])),
            "ask_for_faces": self._chance(0.15),
            "roll_saves": self._chance(0.1),
            "reaction": self._chance(0.1),
            "outcome": random.choice(outcomes) if self._chance(0.1) else 0,
        }
