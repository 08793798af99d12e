"""An action, as options."""

from dataclasses import dataclass, fields
from typing import Annotated

import typer

from turnlog import names
from turnlog.text import word
from turnlog.v1 import action_pb2
from turnlog.v1.action_pb2 import Action
from turnlog.v1.effect_pb2 import EffectPlan
from turnlog_service.cli.arguments.options import number
from turnlog_service.refusal import invalid

_CATEGORIES = {word(name): value for name, value in action_pb2.Category.items() if value}
_PANEL = "What it does"


def _text(flag: str, help: str, metavar: str = "TEXT") -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(flag, help=help, metavar=metavar, rich_help_panel=_PANEL)
    return option


def _switch(flag: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(flag, help=help, rich_help_panel=_PANEL)
    return option


@dataclass
class ActionOptions:
    """Most are named as the fields of `Action` are. None means that an option was left out."""

    attack_bonus: Annotated[
        int | None, number("--bonus", "Added to the roll to hit.", lowest=None, panel=_PANEL)
    ] = None
    attack: Annotated[bool | None, _switch("--to-hit", "It rolls to hit with no bonus, as by THAC0.")] = None
    attack_dice: Annotated[str | None, _text("--roll", "The whole roll to hit, such as 1d8!.", "DICE")] = None
    damage: Annotated[str | None, _text("--damage", "Such as 2d10+8[piercing]+2d6[fire].", "DICE")] = None
    save: Annotated[str | None, _text("--save", "The save that targets make, such as dex.")] = None
    save_dc: Annotated[int | None, number("--dc", "The save's DC.", panel=_PANEL)] = None
    half_on_save: Annotated[bool | None, _switch("--half/--no-half", "A save takes half of the damage.")] = (
        None
    )
    save_damage: Annotated[
        str | None, _text("--save-damage", "After a hit: what the save is against.", "DICE")
    ] = None
    healing: Annotated[str | None, _text("--heal", "Hit points that each target regains.", "DICE")] = None
    temporary: Annotated[bool | None, _switch("--temp", "The healing is temporary hit points.")] = None
    effects: Annotated[
        list[str] | None, _text("--effect", "Such as Prone: on a failed save, or else on a hit.")
    ] = None
    rounds: Annotated[
        int | None, number("--rounds", "How long the effects last.", lowest=1, panel=_PANEL)
    ] = None
    save_ends: Annotated[bool | None, _switch("--save-ends", "The save is repeated as each turn ends.")] = (
        None
    )
    ongoing: Annotated[
        str | None, _text("--ongoing", "The damage that the effects deal each round.", "DICE")
    ] = None
    concentration: Annotated[bool | None, _switch("--concentration", "The user concentrates on it.")] = None
    tags: Annotated[list[str] | None, _text("--tag", "Such as magical, silvered or agile.")] = None
    category: Annotated[str | None, _text("--category", ", ".join(_CATEGORIES) + ".")] = None

    def write(self, action: Action) -> bool:
        """Writes the given options over an action, and says whether there were any."""
        given = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}
        for name, value in given.items():
            if name == "category":
                action.category = _CATEGORIES[names.pick(value, _CATEGORIES, "category", lambda c: [c])]
            elif name == "effects":
                del action.effects[:]
                action.effects.extend(EffectPlan(name=effect) for effect in _listed(value))
            elif isinstance(value, list):
                getattr(action, name)[:] = _listed(value)
            elif name not in ("rounds", "save_ends", "ongoing"):
                setattr(action, name, value)
        self._time_effects(action)
        return bool(given)

    def _time_effects(self, action: Action) -> None:
        if (self.rounds or self.save_ends or self.ongoing) and not action.effects:
            raise invalid(
                "MISSING_FIELD", "--rounds, --ongoing and --save-ends go with --effect.", "Name the effect."
            )
        if self.save_ends and not action.save:
            raise invalid("MISSING_FIELD", "--save-ends needs a save to repeat.", "Give --save.")
        for plan in action.effects:
            if self.rounds:
                plan.duration.Clear()
                plan.duration.rounds = self.rounds
            if self.ongoing:
                plan.recurring.damage = self.ongoing
            if self.save_ends:
                plan.recurring.save = action.save
                if action.HasField("save_dc"):
                    plan.recurring.save_dc = action.save_dc


@dataclass
class SavedActionOptions(ActionOptions):
    multiattack: Annotated[list[str] | None, typer.Option(help="Other actions, such as Bite,Claw,Claw.")] = (
        None
    )
    uses: Annotated[int | None, number("--uses", "Between long rests.")] = None
    recharge: Annotated[
        int | None, number("--recharge", "It comes back on this face of a d6, or higher.")
    ] = None
    counter: Annotated[str | None, typer.Option(help="The counter that a use spends.")] = None
    legendary_cost: Annotated[int | None, number("--legendary", "Its cost as a legendary action.")] = None
    reaction: Annotated[bool | None, typer.Option("--reaction/--no-reaction", help="It is a reaction.")] = (
        None
    )
    speed: Annotated[int | None, number("--speed", "A weapon's speed factor.")] = None
    casting_time: Annotated[int | None, number("--casting-time", "In segments, ten to a round.")] = None
    text: Annotated[str | None, typer.Option(help="Whatever else it does.")] = None


def _listed(given: list[str]) -> list[str]:
    return list(filter(None, map(str.strip, ",".join(given).split(","))))
