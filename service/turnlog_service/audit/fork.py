"""What a new encounter takes over from an old one."""

from collections.abc import Iterable, Sequence

from turnlog.v1 import combatant_pb2, command_pb2
from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.command_pb2 import Command
from turnlog.v1.dice_pb2 import ROLL_SOURCE_INHERITED, ROLL_SOURCE_SERVICE
from turnlog.v1.event_pb2 import Event, Parent, SeedRevealed
from turnlog_service.dice.ledger import Ledger
from turnlog_service.dice.sources import DiceSource
from turnlog_service.encounter.cast.party_transfer import effects_on, entry_of, lasting_effects
from turnlog_service.encounter.state import Fight


class ForkRewriter:
    """Rewrites an old log's events for its fork, one for one.

    Sequence and revision numbers are turn ids, undo targets and parts of ranks, and a plug-in may keep them
    in its memory. So no event is added or left out: where the old log commits to a seed or reveals one, the
    fork does the same with a seed of its own. Every state is then as it was, and so is each view of it.
    """

    def __init__(self, encounter_id: str, name: str, parent: Parent, dice: DiceSource) -> None:
        self._id, self._name, self._parent, self._dice = encounter_id, name, parent, dice
        self._ledger = Ledger()

    def rewrite(self, events: Iterable[Event]) -> None:
        """Changes them in place."""
        for event in events:
            kind = event.WhichOneof("kind")
            if kind == "encounter_created":
                event.encounter_created.encounter_id = self._id
                event.encounter_created.parent.CopyFrom(self._parent)
            if kind in ("encounter_created", "configured") and self._name:
                getattr(event, kind).name = self._name
            elif kind == "rolled" and event.rolled.roll.source == ROLL_SOURCE_SERVICE:
                event.rolled.roll.source, event.rolled.roll.number = ROLL_SOURCE_INHERITED, 0
            elif kind == "seed_committed":
                event.seed_committed.CopyFrom(self._dice.new_seed(self._ledger, event.seed_committed.secret))
                self._ledger = self._ledger.after_commitment(event.seed_committed)
            elif kind == "seed_revealed":
                secret = event.seed_revealed.secret
                seed = self._dice.unrevealed_seed(self._ledger, secret) or b""
                event.seed_revealed.CopyFrom(SeedRevealed(secret=secret, seed=seed.hex()))


def _seating(fight: Fight, entries: Sequence[Entry], keep_traits: bool) -> Sequence[Command]:
    """Traits belong to one system."""
    commands = []
    for name in dict.fromkeys(entry.sheet.side for entry in entries):
        old = fight.sides[name]
        side = combatant_pb2.Side(name=name, stance=old.stance, coalition=old.coalition)
        commands.append(Command(set_side=command_pb2.SetSide(side=side)))
    for name in dict.fromkeys(entry.sheet.group for entry in entries):
        if name and fight.groups[name].separate_initiative:
            group = combatant_pb2.Group(name=name, separate_initiative=True)
            commands.append(Command(set_group=command_pb2.SetGroup(group=group)))
    for entry in () if keep_traits else entries:
        entry.sheet.ClearField("traits")
    return [*commands, Command(add_combatants=command_pb2.AddCombatants(entries=entries))] if entries else []


def survivors(fight: Fight, keep_traits: bool) -> Sequence[Command]:
    """Commands that seat those who are not defeated, as they now are."""
    # Regeneration is part of the creature. Other effects belong to the old fight.
    entries = [
        entry_of(who, [effect for effect in lasting_effects(fight, who.id) if effect.recurring.healing])
        for who in fight.standing()
    ]
    return _seating(fight, entries, keep_traits)


def as_set_up(fight: Fight, keep_traits: bool) -> Sequence[Command]:
    """Commands that seat everyone of a fight that has not started, apart from a campaign's party."""
    cast = [who for who in fight.combatants.values() if who.id not in fight.taken]
    entries = [entry_of(who, effects_on(fight, who.id)) for who in cast]
    for who, entry in zip(cast, entries, strict=True):
        entry.sheet.surprised = who.sheet.surprised
    return _seating(fight, entries, keep_traits)
