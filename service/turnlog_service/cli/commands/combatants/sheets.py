"""A combatant's sheet, as options and as lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Annotated

import typer

from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.cli.arguments import forms
from turnlog_service.cli.arguments.options import external_ids_in, number
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.refusal import invalid, quoted
from turnlog_service.views.actions import summary

_TYPES = 'Damage types, such as fire,cold or "fire 5" or "slashing unless magical".'


@dataclass
class SheetOptions:
    """Named as the fields of `Sheet` are. None means that an option was left out."""

    player_character: Annotated[bool | None, typer.Option("--pc/--npc", help="A player character.")] = None
    side: Annotated[str | None, typer.Option(help="By default the party for a --pc, else Foes.")] = None
    group: Annotated[str | None, typer.Option(help="A group shares one initiative roll.")] = None
    max_hp: Annotated[str | None, typer.Option("--hp", help="Full hit points: 22, or dice to roll.")] = None
    armor_class: Annotated[int | None, number("--ac", "Armor class.", lowest=None)] = None
    initiative_bonus: Annotated[
        int | None, number("--init-bonus", "The whole initiative modifier.", lowest=None)
    ] = None
    dexterity: Annotated[int | None, number("--dex", "The Dexterity score.")] = None
    concentration_bonus: Annotated[
        int | None, number("--con-save", "The bonus to concentration checks.", lowest=None)
    ] = None
    resistances: Annotated[list[str] | None, typer.Option("--resist", help=_TYPES)] = None
    immunities: Annotated[list[str] | None, typer.Option("--immune", help=_TYPES)] = None
    vulnerabilities: Annotated[list[str] | None, typer.Option("--vulnerable", help=_TYPES)] = None
    show_hp: Annotated[bool | None, typer.Option("--show-hp/--hide-hp", help="Players see the number.")] = (
        None
    )
    surprised: Annotated[bool | None, typer.Option("--surprised/--ready", help="In round 1.")] = None
    traits: Annotated[
        list[str] | None, typer.Option("--trait", help="FIELD=VALUE, from `turnlog systems ID`.")
    ] = None
    stats: Annotated[
        list[str] | None, typer.Option("--stat", help="FIELD=VALUE, from `turnlog rulesets ID`.")
    ] = None
    challenge_rating: Annotated[str | None, typer.Option("--cr", help="The challenge rating.")] = None
    external_ids: Annotated[list[str] | None, typer.Option("--external-id", help="PROGRAM=ID.")] = None
    note: Annotated[str | None, typer.Option(help="For the game master alone.")] = None

    def write(self, sheet: Sheet, fight: CurrentEncounter) -> list[str]:
        """Writes the given options over a sheet, and names the fields written."""
        written = []
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if value is None:
                continue
            if name == "max_hp":
                _write_hp(sheet, value.strip())
                written.append("hp_dice")
            elif name == "traits":
                sheet.traits.update(forms.fill(fight.system.traits, value, "traits"))
            elif name == "stats":
                sheet.stats.update(forms.fill(fight.ruleset.stats, value, "statistics"))
            elif name == "external_ids":
                _write_external_ids(sheet, value)
            elif isinstance(value, list):
                getattr(sheet, name)[:] = filter(None, map(str.strip, value))
            else:
                setattr(sheet, name, value)
            written.append(name)
        return written


def _write_hp(sheet: Sheet, text: str) -> None:
    sheet.ClearField("max_hp")
    sheet.hp_dice = ""
    if re.fullmatch("[0-9]{1,9}", text):
        sheet.max_hp = int(text)
    elif "d" in text.lower() or not text:
        sheet.hp_dice = text
    else:
        raise invalid(
            "BAD_HP", f"--hp cannot be {quoted(text)}.", "Give a number such as 22, or dice such as 2d6."
        )


def _write_external_ids(sheet: Sheet, pairs: list[str]) -> None:
    for program, external_id in external_ids_in(pairs).items():
        sheet.external_ids[program] = external_id
        if not external_id:
            del sheet.external_ids[program]


def in_words(action: Action) -> str:
    """The server's own function words it, since the bestiary is shown with no server."""
    return "; ".join(filter(None, (summary(action), action.text)))


def lines(sheet: Sheet) -> Iterator[tuple[str, str]]:
    for field, value in sheet.ListFields():
        if field.name == "actions":
            yield from ((action.name, in_words(action) or "-") for action in value)
            continue
        if field.name in ("traits", "stats"):
            value = " ".join(forms.words_of(value))
        elif field.name == "external_ids":
            value = " ".join(f"{program}={external_id}" for program, external_id in sorted(value.items()))
        elif field.name in ("resistances", "immunities", "vulnerabilities"):
            value = ", ".join(value)
        if field.name not in ("visibility", "counters") and value != "":
            yield field.name.replace("_", " ").capitalize(), "yes" if value is True else str(value)
