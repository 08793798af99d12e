"""Seeded random requests, legal and not, from every role, in a fight that is planted with secrets."""

import re
from collections.abc import Callable, Mapping
from random import Random
from typing import Any

from google.protobuf.message import Message

from turnlog.v1 import system_pb2, turn_pb2
from turnlog.v1.command_pb2 import Command
from turnlog.v1.system_pb2 import Field
from turnlog.v1.view_pb2 import PHASE_ENDED
from turnlog_service.encounter.forms import describe
from turnlog_service.encounter.state import Caller
from turnlog_service.testing.play import GAME_MASTER, SPECTATOR, Play, command, player
from turnlog_service.testing.random_actions import ACTION_NAMES, RandomActions

PLAYERS = (player("ada"), player("bo", "cy"))
ONLOOKERS = (*PLAYERS, SPECTATOR)
# Matches whatever no request of this module ever makes known to `ONLOOKERS`.
SECRET = re.compile(r"unseen|\b(?:73001|64001|55001|46001|37001|28001)\b", re.IGNORECASE)
_STATISTICS = {"initiative_bonus": 73001, "dexterity": 64001, "max_hp": 55001, "armor_class": 46001}

_Fields = dict[str, Any]


class RandomCommands:
    """`cast()` peoples a new fight, and each `request()` suits the fight as it then stands."""

    def __init__(self, play: Play, random: Random) -> None:
        self._play = play
        self._random = random
        self._actions = RandomActions(play.rules.ruleset, random)
        self._added = 0
        self._caller = GAME_MASTER

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _value(self, field: Field) -> object:
        random = self._random
        if field.choices:
            return random.choice(field.choices).id
        if field.type == system_pb2.FIELD_TYPE_INTEGER:
            return random.randint(max(field.min, -3), max(field.min, min(field.max, random.choice((3, 12)))))
        return self._chance(0.8) if field.type == system_pb2.FIELD_TYPE_BOOLEAN else "something"

    def form(self, cls: type[Message] | None, share: float = 0.35, texts: bool = True) -> _Fields:
        """Each value is legal by itself, though the system may refuse the whole."""
        return {
            field.name: [self._value(field) for _ in range(self._random.randint(1, 2))]
            if field.repeated
            else self._value(field)
            for field in describe(cls).fields
            if self._chance(share) and (texts or field.type != system_pb2.FIELD_TYPE_TEXT)
        }

    def _entry(self, key: str, **sheet: Any) -> _Fields:
        random = self._random
        usual = {
            "name": key.capitalize(),
            "max_hp": random.randint(4, 20),
            "initiative_bonus": random.randint(0, 1),
            "surprised": self._chance(0.12),
            "traits": self.form(self._play.system.traits_type, 0.25),
            "stats": self.form(self._play.rules.ruleset.stats_type, 0.7, texts=False),
            "armor_class": random.choice((None, 5, 12, 12)),
            "resistances": random.choice(([], ["fire"], ["slashing 2"])),
            "actions": self._actions.saved(),
            "counters": [{"name": "Luck", "max": 2, "turns_save": self._chance(0.3)}],
            **({"concentration_bonus": 2} if self._chance(0.5) else {}),
        }
        brought = {"initiative": random.randint(10, 12)} if self._chance(0.12) else {}
        return {"id": key, "sheet": usual | sheet, **brought}

    def _unseen(self, key: str, side: str) -> _Fields:
        group = self._random.choice(("", "Goblins", "Unseen pack"))
        return self._entry(key, visibility="VISIBILITY_HIDDEN", side=side, group=group)

    def cast(self) -> Command:
        entries = [self._entry(key, player_character=True) for key in ("ada", "bo", "cy")]
        entries += [self._entry(f"goblin{number}", group="Goblins") for number in (1, 2)]
        actions = [
            *self._actions.saved(attack_bonus=37001, save_dc=28001),
            {"name": "Unseen trick", "uses": 1},
        ]
        entries += [self._entry("marked", note="unseen note", actions=actions, **_STATISTICS)]
        entries += [self._unseen("unseen0", "Foes")]
        return command("add_combatants", entries=entries)

    def _who(self) -> str:
        """Mostly someone that the caller may name, and now and then someone who is not there."""
        present = list(self._play.fight.combatants)
        if not present or self._chance(0.03):
            return "nobody"
        own = sorted(self._caller.combatant_ids)
        return self._random.choice(own if own and self._chance(0.5) else present)

    def _several(self) -> list[str]:
        return [self._who() for _ in range(self._random.choice((1, 1, 1, 2, 4)))]

    def _turn(self) -> int:
        return self._play.fight.turn - self._chance(0.04)

    def _dice(self) -> _Fields:
        expression = self._random.choice(("1d6", "2d8+1", "3", "30", "0", "1d4-3", "1d6", "d"))
        return {"expression": expression, "faces": [3] * self._chance(0.1), "secret": self._chance(0.1)}

    def _answer(self) -> Command:
        """Answers any prompt that the caller is shown, optional or not."""
        random, system = self._random, self._play.system
        shown = self._play.view(self._caller).prompts
        if not shown:
            return command("undo")
        prompt = random.choices(shown, [(1 if p.optional else 2) * (9 if p.yours else 1) for p in shown])[0]
        if prompt.kind == turn_pb2.PROMPT_KIND_DECLARE:
            ids = [i for p in shown if p.kind == prompt.kind and p.yours for i in p.combatant_ids]
            made = random.choice(system.samples) if self._chance(0.6) else self.form(system.declaration_type)
            some = [key for key in ids if self._chance(0.5)] or prompt.combatant_ids
            if self._chance(0.3):
                return command("declare", combatant_ids=some, action=random.choice(ACTION_NAMES))
            return command("declare", combatant_ids=some, declaration=made)
        if prompt.kind == turn_pb2.PROMPT_KIND_ROLL and not (prompt.options and self._chance(0.3)):
            # Low faces fit most dice, and make ties.
            faces = [random.randint(1, 2)] * self._chance(0.6)
            return command(
                "roll_due", **{"prompt_id": prompt.id, "faces": faces} if self._chance(0.6) else {}
            )
        if prompt.kind in (turn_pb2.PROMPT_KIND_CHOOSE, turn_pb2.PROMPT_KIND_ROLL):
            option_id = random.choice([option.id for option in prompt.options] or ["none"])
            return command("choose", prompt_id=prompt.id, option_id=option_id)
        if prompt.kind == turn_pb2.PROMPT_KIND_TURN:
            actor_id = prompt.combatant_ids[0] if self._chance(0.4) else ""
            return command("end_turn", turn=self._turn(), combatant_id=actor_id)
        if prompt.kind == turn_pb2.PROMPT_KIND_START:
            return command("start_fight")
        return command("move_on", turn=self._turn())

    def _action(self) -> Command:
        active = self._play.active
        return command(
            "record_action",
            turn=self._turn(),
            actor_id=self._random.choice(active) if active and self._chance(0.7) else self._who(),
            kind=self._random.choice((*self._play.system.action_kinds, "juggle")),
            target_ids=self._several(),
            reaction=self._chance(0.25),
            damage=self._dice() if self._chance(0.5) else None,
            roll=self._dice() if self._chance(0.2) else None,
        )

    def _use(self) -> Command:
        own = [key for key in self._play.active if self._caller.plays(key)]
        by: _Fields = self._random.choice(
            ({}, {"group": "Goblins"}, *[{"actor_ids": own[:1] or [self._who()]}] * 6)
        )
        given = self.form(self._play.rules.ruleset.circumstances_type, 0.1)
        fields = self._actions.choice() | by
        return command(
            "use_action", turn=self._turn(), target_ids=self._several(), circumstances=given, **fields
        )

    def _overrule(self) -> Command:
        ruleset = self._play.rules.ruleset
        outcome = self._random.choice((*ruleset.attack_outcomes, *ruleset.save_outcomes))
        return command("overrule", outcome=outcome, target_id=self._who() if self._chance(0.3) else "")

    def _add(self) -> Command:
        random = self._random
        self._added += 1
        if self._chance(0.3):
            entry = self._unseen(f"unseen{self._added}", random.choice(("Foes", "Party", "Unseen side")))
        else:
            # An id that was removed may come back.
            key = random.choice((f"late{self._added}", f"late{self._added}", "ada", "goblin1"))
            entry = self._entry(key, **self._standing(), visibility=random.choice((0, 0, 2, 3)))
        return command("add_combatants", entries=[entry])

    def _standing(self) -> _Fields:
        return {
            "side": self._random.choice(("Party", "Foes", "Foes", "Wolves")),
            "group": self._random.choice(("", "", "Goblins", "Pack")),
        }

    def _edit(self) -> Command:
        who, random = self._who(), self._random
        sheet = {"traits": self.form(self._play.system.traits_type), "surprised": self._chance(0.3)}
        if who != "marked" and not SECRET.search(who):
            sheet |= self._standing() | {"visibility": random.randint(1, 3), "initiative_bonus": 3}
        fields = random.sample(sorted(sheet), random.randint(1, 2))
        return command("edit_combatant", combatant_id=who, sheet=sheet, fields=fields)

    def _effect(self) -> Command:
        random, secret = self._random, self._chance(0.15)
        lasting = {"until": random.randint(0, 3), "combatant_id": self._who()}
        return command(
            "apply_effect",
            name="Unseen curse" if secret else self._actions.effect_name(),
            recurring=self._actions.recurring(),
            bearer_ids=self._several(),
            source_id=self._who(),
            duration={"rounds": random.randint(1, 2)} if self._chance(0.4) else lasting,
            concentration=self._chance(0.4),
            incapacitates=self._chance(0.25),
            secret=secret,
        )

    def _configure(self) -> Command:
        if self._chance(0.25):
            return command("configure", ruleset_options=self.form(self._play.rules.ruleset.options_type, 0.5))
        if self._chance(0.6):
            return command("configure", options=self.form(self._play.system.options_type, 0.5))
        names = ("auto_roll", "forbid_player_damage", "forbid_player_entered_rolls")
        return command("configure", settings={name: self._chance(0.3) for name in names})

    def _makers(self) -> list[tuple[float, Callable[[], Command]]]:
        fight, pick, chance = self._play.fight, self._random.choice, self._chance
        who, several, turn, dice = self._who, self._several, self._turn, self._dice
        slot_ids, effect_ids = ["", "none", *(slot.id for slot in fight.slots)], ["none", *fight.effects]
        side = {"name": pick(("Foes", "Wolves")), "stance": pick((2, 3)), "coalition": pick(("", "Horde"))}
        group = {"name": pick(("Goblins", "Pack")), "separate_initiative": chance(0.5)}
        declared = pick(({"repeat": True}, {"nothing": True}, {"declaration": {"nonsense": 1}}))
        moved: Mapping[str, object] = {"before_slot_id": pick(slot_ids), "whole_slot": chance(0.3)}
        moved = pick((moved, moved, {"swap_with_id": who()}, {"slot_id": pick(slot_ids)}))
        given = pick(
            ({"total": pick((1, 3, 25))}, {"faces": [pick((1, 2, 6))]}, {"bonus": {"expression": "1d4"}})
        )
        anew = {"declaration": pick(self._play.system.samples), "override": True}
        return [
            (48, self._answer),
            (6, self._action),
            (12, self._use),
            (4, self._overrule),
            (
                1,
                lambda: command(
                    "set_counter", combatant_id=who(), name=pick(("Luck", "Hex")), spend=pick((1, -1))
                ),
            ),
            (0.5, lambda: command("drop_concentration", combatant_id=who())),
            (0.5, lambda: command("stabilize", target_id=who())),
            (4, self._add),
            (4, self._edit),
            (4, self._effect),
            (3, self._configure),
            (5, lambda: command("move_on", turn=turn())),
            (4, lambda: command("damage", target_ids=several(), amount=dice())),
            (3, lambda: command("heal", target_ids=several(), amount=dice(), temporary=chance(0.2))),
            (3, lambda: command("move_in_order", combatant_id=who(), **moved)),
            (2, lambda: command("set_initiative", combatant_id=who(), **given)),
            (2, lambda: command("declare", combatant_ids=[who()], **anew)),
            (2, lambda: command("remove_combatants", combatant_ids=several())),
            (2, lambda: command("set_vitals", combatant_id=who(), defeated=chance(0.4))),
            (2, lambda: command("declare", combatant_ids=several(), **declared)),
            (2, lambda: command("undo")),
            (1, lambda: command("redo")),
            (1.5, lambda: command("reset_round", turn=turn(), reroll=chance(0.5))),
            (1, lambda: command("end_turn", turn=turn(), combatant_id=who())),
            (1, lambda: command("roll_due", combatant_id=who())),
            (1, lambda: command("set_side", side=side)),
            (1, lambda: command("set_group", group=group)),
            (1, lambda: command("remove_effect", effect_id=pick(effect_ids))),
            (1, lambda: command("roll_dice", dice=dice(), combatant_id=who())),
            (0.5, lambda: command("remove_group", name=group["name"])),
            (0.5, lambda: command("remove_side", name=side["name"])),
            (0.5, lambda: command("add_note", text="unseen plan" if self._caller.game_master else "hello")),
            (0.5, lambda: command("add_entropy", text="salt")),
            (0.5, lambda: command("rotate_seed")),
            (0.5, lambda: command("start_fight")),
            (0.3, lambda: command("end_fight")),
            (0.2, Command),
        ]

    def commands(self, caller: Caller, count: int) -> list[Command]:
        self._caller = caller
        weights, makers = zip(*self._makers(), strict=True)
        return [make() for make in self._random.choices(makers, weights, k=count)]

    def request(self) -> tuple[Caller, list[Command]]:
        if self._play.fight.phase == PHASE_ENDED and self._chance(0.6):
            return GAME_MASTER, [command("undo")]
        caller = self._random.choices((GAME_MASTER, *ONLOOKERS), (76, 10, 12, 2))[0]
        return caller, self.commands(caller, 2 if self._chance(0.08) else 1)
