"""The commands that work otherwise between fights than in one, and those that only a party has."""

from turnlog.v1 import action_pb2
from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter import forms, limits
from turnlog_service.encounter.actions import use_action
from turnlog_service.encounter.cast import combatants, sides
from turnlog_service.encounter.checks import player_fields, sheet_checks
from turnlog_service.encounter.health import conditions, counters, damage
from turnlog_service.encounter.rolls import called_outcomes
from turnlog_service.encounter.ruleset import Fades
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import denied, invalid, not_now, over_limit

MAX_CHARACTERS = 100
# So that a campaign's view, with its members and fights, fits a stock gRPC client's largest message.
MAX_SHEET_BYTES = 60_000
MAX_PARTY_BYTES = 1_000_000
# A sheet's other numbers may be ones to reach, such as an armour class.
_TARGET_ABOVE_BONUS = 10
_SHORT = (action_pb2.REFRESH_SHORT_REST, action_pb2.REFRESH_TURN)


def _check_size(table: Table) -> None:
    party = table.fight.combatants.values()
    if len(party) > MAX_CHARACTERS or sum(who.sheet.ByteSize() for who in party) > MAX_PARTY_BYTES:
        cause = f"A party may have at most {MAX_CHARACTERS} characters, of {MAX_PARTY_BYTES:,} bytes in all."
        raise over_limit(cause, "Remove some, or put them in the library.", limit=MAX_CHARACTERS)


def add_characters(table: Table, command: cmd.AddCombatants) -> None:
    """Everyone here is on the party's side, whatever their sheet says."""
    adding = cmd.AddCombatants(entries=command.entries[: MAX_CHARACTERS + 1])
    for entry in adding.entries:
        entry.sheet.side = sides.side_for(table, "", player_character=True)
        entry.sheet.surprised = False
        entry.ClearField("initiative")
    combatants.add_combatants(table, adding)
    _check_size(table)


def _size_without_note(sheet: Sheet) -> int:
    """The game master's note is a secret, and so is its length."""
    return combatants.size_in_view(sheet) - Sheet(note=sheet.note).ByteSize()


def _check_players_room(table: Table, old: Sheet, new: Sheet) -> None:
    """Players get half of the party's room, so that the game master can always add someone."""
    size = _size_without_note(new)
    if (more := size - _size_without_note(old)) <= 0:
        return
    if size > MAX_SHEET_BYTES:
        cause = f"A player's sheet may hold at most {MAX_SHEET_BYTES:,} bytes."
        raise over_limit(cause, "Shorten its texts.", limit=MAX_SHEET_BYTES)
    seen = filter(table.knowledge.sees_combatant, table.fight.combatants.values())
    if more + sum(_size_without_note(who.sheet) for who in seen) > MAX_PARTY_BYTES // 2:
        cause = f"Players may fill the party's sheets with at most {MAX_PARTY_BYTES // 2:,} bytes."
        raise over_limit(cause, "Shorten their texts.", limit=MAX_PARTY_BYTES // 2)


def _check_players_edit(table: Table, old: Sheet, new: Sheet) -> None:
    """Only what they change is checked: the game master may have written more on the sheet."""
    changed = Sheet(actions=[one for one in new.actions if one != saved_actions.find(old, one.name)])
    changed.counters.extend(one for one in new.counters if one not in old.counters)
    player_fields.check(changed, table.fight.settings)
    for form, cls in zip(
        sheet_checks.FORMS, (table.system.traits_type, table.ruleset.stats_type), strict=True
    ):
        before, after = (dict(getattr(sheet, form).items()) for sheet in (old, new))
        for name in (field.name for field in forms.describe(cls).fields if field.game_master_only):
            if (before.get(name) or None) != (after.get(name) or None):
                cause = f"Only the game master may change '{forms.label(name).lower()}'."
                raise denied("GAME_MASTER_ONLY", cause, "Leave it as it is, or ask them.", field=name)
    for name in ("initiative_bonus", "concentration_bonus", "armor_class"):
        if getattr(new, name) != getattr(old, name):
            called_outcomes.check_figure(table, getattr(new, name), name, _TARGET_ABOVE_BONUS)
    for name, value in new.stats.fields.items():
        if value != old.stats.fields.get(name):
            called_outcomes.check_figure(table, value.number_value, name, _TARGET_ABOVE_BONUS)
    _check_players_room(table, old, new)


def edit_character(table: Table, command: cmd.EditCombatant) -> None:
    """A player keeps their own sheet, apart from what is the game master's on it. That stays as it is, so
    that a whole sheet from a file can be sent."""
    who, edit = table.own(command.combatant_id), cmd.EditCombatant()
    edit.CopyFrom(command)
    kept = ["side", "group"]
    if not table.caller.game_master:
        kept = [field.name for field in Sheet.DESCRIPTOR.fields if not player_fields.is_free(field)]
    for name in kept:
        edit.sheet.ClearField(name)  # type: ignore[arg-type]
    edit.fields[:] = [name for name in command.fields if name not in kept]
    if command.fields and not edit.fields:
        raise denied("NOT_YOURS", "That part of the sheet cannot be changed here.", "Ask the game master.")
    if not table.caller.game_master:
        _check_players_edit(table, who.sheet, sheet_checks.checked_edit(table.rules, who.sheet, edit))
    combatants.edit_combatant(table, edit)
    if table.caller.game_master:
        _check_size(table)


def use_between_fights(table: Table, command: cmd.UseAction) -> None:
    """Healing and blessings, such as a spell that spends a slot."""
    present = table.fight.combatants
    own = [who.sheet for key, who in present.items() if table.caller.plays(key)]
    saved = (saved_actions.find(sheet, command.name) for sheet in own if command.name)
    for action in filter(None, (command.made_up, *saved)):
        if saved_actions.is_attack(action) or action.save or action.multiattack:
            raise invalid(
                "FIGHT_ONLY", "Attacks and saves are made in a fight.", "Start one, or deal damage by hand."
            )
    if command.ask_for_faces:
        raise invalid(
            "FIGHT_ONLY", "Between fights nobody is asked for dice.", "Send the faces with the action."
        )
    use_action.use_action(table, command)


def _rest(table: Table, who: Combatant, command: pb.Rest) -> None:
    amount = (
        (who.max_hp or 0) if command.full_hit_points else table.ruleset.rested(table.fight, who, command.long)
    )
    if amount and who.hp != who.max_hp:
        damage.restore(table, [who.id], ev.Healed(amount=min(amount, limits.MAX_NUMBER)))
    if command.long and who.temp_hp:
        rested = table.fight.combatants[who.id].vitals()
        rested.temp_hp = 0
        table.emit(ev.VitalsSet(combatant_id=who.id, vitals=rested))
    for key, spent in who.spent.items():
        refresh = who.counters[key].refresh if key in who.counters else action_pb2.REFRESH_NEVER
        if refresh in _SHORT or (command.long and refresh != action_pb2.REFRESH_NEVER):
            counters.spend(table, who.id, key, -spent)
    for effect in table.fight.effects.values():
        if effect.bearer_id == who.id and (
            effect.HasField("expiry") or (command.long and effect.concentration)
        ):
            table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_EXPIRED))
    if command.long:
        conditions.fade(table, who.id, Fades.AFTER_A_LONG_REST)
    table.ruleset.after_rest(table, table.fight.combatants[who.id], command.long)


def rest(table: Table, command: pb.Rest) -> None:
    named = [table.own(key) for key in dict.fromkeys(command.combatant_ids)]
    own = (who for who in table.fight.combatants.values() if table.caller.plays(who.id))
    resting = [who for who in named or own if not who.dead]
    if not resting:
        raise not_now("NO_COMBATANTS", "Nobody is there to rest.", "Name a living character of yours.")
    table.check_may_deal_damage()
    table.emit(pb.Rested(combatant_ids=[who.id for who in resting], long=command.long))
    for who in resting:
        _rest(table, who, command)


def set_absent(table: Table, command: pb.SetAbsent) -> None:
    named = [table.own(who.id).id for who in table.find_all(command.combatant_ids, "combatant_ids")]
    table.emit(pb.AbsenceSet(combatant_ids=named, absent=command.absent))
