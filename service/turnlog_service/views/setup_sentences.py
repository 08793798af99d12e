"""The sentences for setting a fight up and for keeping a campaign, and the words that all sentences share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from google.protobuf.json_format import MessageToDict

from turnlog.v1 import campaign_pb2, combatant_pb2
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.access_pb2 import Role

NameOf = Callable[[str], str]

_STANCES = {
    combatant_pb2.STANCE_PARTY: "that of the player characters",
    combatant_pb2.STANCE_NEUTRAL: "neutral",
}
_SETTINGS = {
    "forbid_player_entered_rolls": "no real dice for players",
    "forbid_player_damage": "no damage or healing recorded by players",
    "auto_roll": "automatic rolls",
    "turn_seconds": "turns of {} seconds",
    "hide_odds": "no odds",
}
_STATUSES = {
    campaign_pb2.FIGHT_STATUS_PREPARED: "is prepared",
    campaign_pb2.FIGHT_STATUS_RUNNING: "is running",
    campaign_pb2.FIGHT_STATUS_PAST: "has ended",
    campaign_pb2.FIGHT_STATUS_DELETED: "is deleted",
}
_SETTLEMENTS = {
    campaign_pb2.SETTLEMENT_BOTH: "what happened in the fight and outside it both count",
    campaign_pb2.SETTLEMENT_FIGHT: "what happened in the fight counts",
    campaign_pb2.SETTLEMENT_CAMPAIGN: "what happened in the fight does not count",
}
_SHEET_WORDS = {
    "max_hp": "full hit points",
    "hp_dice": "hit dice",
    "armor_class": "armour class",
    "stats": "statistics",
    "show_hp": "showing hit points",
    "player_character": "a player character",
}
_SWITCHES = ("show_hp", "player_character", "surprised")


class Names:
    def __init__(self, name_of: NameOf, sender: str) -> None:
        self.one = name_of
        self.sender = sender

    def all(self, combatant_ids: Iterable[str]) -> str:
        *others, last = [self.one(combatant_id) for combatant_id in combatant_ids] or [""]
        return f"{', '.join(others)} and {last}" if others else last

    def by(self, word: str, combatant_id: str) -> str:
        return f" {word} {self.one(combatant_id)}" if combatant_id else ""


def state_in_words(vitals: combatant_pb2.Vitals) -> str:
    word = "defeated" if vitals.defeated else combatant_pb2.Health.Name(vitals.health)[7:].lower()
    if vitals.dead or vitals.stable or vitals.marks:
        marks = (f"{mark.name} {mark.value}" for mark in vitals.marks)
        word = "dead" if vitals.dead else ", ".join((word, *["stable"] * vitals.stable, *marks))
    if not vitals.HasField("hp"):
        return word
    full = f"/{vitals.max_hp}" if vitals.HasField("max_hp") else ""
    temporary = f" + {vitals.temp_hp} temporary" if vitals.temp_hp else ""
    return f"{vitals.hp}{full} hp{temporary}, {word}"


def _change(sheet: combatant_pb2.Sheet, name: str) -> str:
    """A field of a sheet with its new value, or only its name if the value is long."""
    label = _SHEET_WORDS.get(name, name.replace("_", " "))
    value = next((value for field, value in sheet.ListFields() if field.name == name), None)
    if name in ("actions", "counters") and value:
        value = [one.name for one in value]
    elif name in ("traits", "stats") and value:
        value = [
            f"{key.replace('_', ' ')} {_plain(item)}" for key, item in sorted(MessageToDict(value).items())
        ]
    if value is None or value is True:
        return label if value else f"no {label}" if name not in _SWITCHES else f"not {label}"
    return f"{label} changed" if name in ("note", "external_ids") else f"{label} {_plain(value)}"


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}"
    return (
        ", ".join(map(_plain, value))
        if isinstance(value, Iterable) and not isinstance(value, str)
        else str(value)
    )


def _configured(configured: ev.Configured, names: Names) -> str:
    """The event holds all the settings, and not which of them changed. When a prepared fight starts, none
    has."""
    told = [
        _SETTINGS.get(field.name, field.name.replace("_", " ")).format(value)
        for field, value in configured.settings.ListFields()
    ]
    for options in (configured.options, configured.ruleset_options):
        told += [
            f"{key.replace('_', ' ')} {_plain(item)}" for key, item in sorted(MessageToDict(options).items())
        ]
    return f"{configured.name or 'The fight'} is set up with {'; '.join(told) or 'the default settings'}."


def _side_set(change: ev.SideSet, names: Names) -> str:
    side = change.side
    renamed = f"{change.former_name} is now called {side.name}, and"
    subject = side.name if change.former_name in ("", side.name) else renamed
    coalition = f", in the coalition {side.coalition}" if side.coalition else ""
    return f"The side {subject} is {_STANCES.get(side.stance, 'hostile')}{coalition}."


def _edited(edited: ev.CombatantEdited, names: Names) -> str:
    hidden = ", and is hidden" if edited.sheet.visibility > combatant_pb2.VISIBILITY_VISIBLE else ""
    changes = [_change(edited.sheet, name) for name in edited.changed if name != "visibility"]
    if changes and not edited.revealed:
        return f"{edited.sheet.name} is edited{hidden}: {'; '.join(changes)}."
    return f"{edited.sheet.name} {'appears' if edited.revealed else 'is edited'}{hidden}."


def _member_set(change: campaign_pb2.MemberSet, names: Names) -> str:
    member = change.member
    if member.revoked:
        return f"The link of {member.name} has ended."
    plays = names.all(member.combatant_ids)
    if member.waiting:
        return f"{member.name} asks to join{' as ' + plays if plays else ''}."
    role = f"plays {plays}" if plays else f"is a {Role.Name(member.role)[5:].replace('_', ' ').lower()}"
    return f"{member.name} {role}{', and has a new link' * change.linked}."


def _library_changed(change: campaign_pb2.LibraryChanged, names: Names) -> str:
    saved = ", ".join(entry.sheet.name for entry in change.saved)
    return f"The library gains {saved}." if saved else f"The library loses {', '.join(change.removed)}."


def _fight_reported(report: campaign_pb2.FightReported, names: Names) -> str:
    clashing = names.all(clash.character_id for clash in report.clashes)
    waits = f" The game master is to say what it did to {clashing}." if clashing else ""
    return f"{report.fight.name or 'A fight'} {_STATUSES.get(report.fight.status, 'changes')}.{waits}"


Sentences = Mapping[str, Callable[[Any, Names], str]]
SETTING_UP: Sentences = {
    "encounter_created": lambda p, n: f"{p.name or 'The fight'} is created, with the {p.system_id} system.",
    "configured": _configured,
    "side_set": _side_set,
    "side_removed": lambda p, n: f"The side {p.name} is removed.",
    "group_set": lambda p, n: f"The group {p.group.name} {'changes' if p.former_name else 'forms'}.",
    "group_removed": lambda p, n: f"The group {p.name} is dissolved.",
    "combatant_added": lambda p, n: f"{p.sheet.name} joins {p.sheet.side} ({state_in_words(p.vitals)}).",
    "combatant_edited": _edited,
    "combatant_removed": lambda p, n: f"{n.one(p.combatant_id)} leaves the fight.",
    "party_taken": lambda p, n: "The party arrives.",
    "joined_campaign": lambda p, n: "The fight is moved into a campaign.",
    "member_set": _member_set,
    "library_changed": _library_changed,
    "fight_reported": _fight_reported,
    "clash_settled": lambda p, n: f"For {n.one(p.character_id)}, {_SETTLEMENTS.get(p.settlement, '')}.",
    "rested": lambda p, n: f"{'A long' if p.long else 'A short'} rest for {n.all(p.combatant_ids)}.",
    "absence_set": lambda p, n: (
        f"{'Sitting out' if p.absent else 'Back for'} the next fights: {n.all(p.combatant_ids)}."
    ),
    "joining_set": lambda p, n: f"The campaign is {'open' if p.open else 'closed'} to newcomers.",
    "campaign_imported": lambda p, n: "The campaign is imported. Its members need new links.",
}
# Events of the first format keep the sentences that their archives hold, so that `verify` can compare them.
FIRST_FORMAT: Sentences = {
    "configured": lambda p, n: f"The settings of {p.name} change.",
    "side_set": lambda p, n: f"The side {p.side.name} is {_STANCES.get(p.side.stance, 'hostile')}.",
}
