"""The fields that a player or spectator can be shown at all. A new field is withheld until it is named
here."""

from functools import cache

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

# Of a combatant who is not an ally.
FOE_SHEET = "name side group player_character external_ids show_hp"
FOE_VITALS = "health defeated dead stable"

# By the name of the message. A message that is not named is shown empty.
SHOWN = {
    # Parts of views and of events
    "Action": "name attack attack_bonus attack_dice damage save save_dc half_on_save save_damage healing "
    "temporary effects hit_effects concentration tags multiattack uses recharge counter legendary_cost "
    "reaction category speed casting_time declaration text",
    "ActionView": "summary declarable out_of_turn between_fights",
    "Attempt": "action_sequence actor_id target_id save outcome roll_sequence called check",
    "Casting": "combatant_id name began_round due_round spell due_count",
    "CombatantView": "id sheet vitals effects yours acted delaying reacted declared casting counters status "
    "actions unable cannot_react used_up",
    "Counter": "name max refresh recharge turns_save",
    "CounterView": "name left max",
    "DamagePart": "damage_type amount taken",
    "Die": "sides face dropped fudge label",
    "Duration": "rounds until",
    "Effect": "id name bearer_id source_id expiry concentration incapacitates condition value cast_in_turn",
    "EffectPlan": "name condition value duration timed_by_source recurring incapacitates secret",
    "Expiry": "round combatant_id at_start",
    "FightListing": "encounter_id name status revision head since_ms",
    "Mark": "name value",
    "Option": "id label combatant_id",
    "Parent": "encounter_id revision head",
    "Participant": "id name role combatant_ids revoked",
    "Place": "combatant_id reason completes_casting extra veiled",
    "Recurring": "damage healing at_end stopped_by save save_dc",
    "Roll": "expression dice total source secret number",
    "Sender": "id name role via",
    "Settings": "forbid_player_entered_rolls forbid_player_damage auto_roll turn_seconds hide_odds",
    "Sheet": f"{FOE_SHEET} max_hp hp_dice armor_class initiative_bonus dexterity concentration_bonus "
    "resistances immunities vulnerabilities visibility surprised traits stats actions counters "
    "challenge_rating",
    "Side": "name stance",
    "Slot": "id label places status once",
    "Vitals": f"{FOE_VITALS} hp max_hp temp_hp marks",
    # The kinds of event
    "ActionRecorded": "actor_id kind name target_ids outcome reaction attack called",
    "CastingBegan": "casting",
    "CastingCompleted": "casting",
    "ChoiceMade": "text option combatant_ids",
    "CombatantAdded": "combatant_id sheet vitals initiative",
    "CombatantEdited": "combatant_id sheet vitals revealed changed",
    "CombatantRemoved": "combatant_id",
    "CommandPassedOver": "index reason message",
    "ConcentrationSettled": "combatant_id held",
    "ConcentrationTested": "combatant_id dc",
    "Configured": "name settings options ruleset_options",
    "CounterSet": "combatant_id name spent max",
    "Damaged": "target_id source_id amount damage_type taken vitals action_sequence roll_sequence parts "
    "judged_sequence critical secret_amount",
    "Declared": "combatant_id declaration summary action override",
    "DelayEnded": "combatant_ids lost",
    "EffectApplied": "effect",
    "EffectChanged": "effect",
    "EffectResisted": "effect",
    "EffectEnded": "effect cause",
    "EncounterCreated": "format_version encounter_id name system_id options settings parent "
    "ruleset_id ruleset_options campaign prepared",
    "EntropyAdded": "text",
    "Healed": "target_id source_id amount temporary gained vitals action_sequence roll_sequence",
    "InitiativeSet": "combatant_ids key total secret",
    "Judged": "attempt",
    "MovedOn": "combatant_ids",
    "NoteAdded": "text public",
    "OrderChanged": "slots overridden_ids",
    "OrderSettled": "slots",
    "Overruled": "attempt former reason void_sequences vitals casting",
    "Redone": "revision",
    "RequestRefused": "code reason message",
    "Rolled": "roll purpose combatant_ids side key sealed action_sequence words override modifiers",
    "RoundOpened": "round reset keeps_order refreshes_reactions",
    "Ruled": "text public combatant_ids side",
    "SeedCommitted": "secret commitment nonce",
    "SeedRevealed": "secret seed rolls",
    "SideSet": "id side former_name",
    "SlotSkipped": "slot_id combatant_ids",
    "SpellLost": "casting source_id",
    "TurnBegan": "slot_id label places refreshes_reactions",
    "TurnDelayed": "combatant_ids",
    "TurnEnded": "combatant_ids last put_off",
    "Undone": "revision restores",
    "VitalsSet": "combatant_id vitals by_rule",
    # The kinds of event that come with campaigns
    "AbsenceSet": "combatant_ids absent",
    "CampaignImported": "encounter_ids",
    "ClashSettled": "encounter_id character_id settlement",
    "FightReported": "fight known",
    "JoinedCampaign": "campaign_id",
    "JoiningSet": "open",
    "MemberSet": "member linked",
    "Rested": "combatant_ids long",
}


@cache
def _others(kind: Descriptor, names: str) -> list[str]:
    return [field.name for field in kind.fields if field.name not in names.split()]


def keep_only(message: Message, names: str) -> None:
    """Clears every field but the named ones, which are set apart by spaces."""
    for name in _others(message.DESCRIPTOR, names):
        message.ClearField(name)


@cache
def _secrets(kind: Descriptor) -> tuple[list[str], list[tuple[str, bool]]]:
    """The fields to clear, and the shown ones that have more to clear in them, each with whether it is a
    list."""
    shown = SHOWN.get(kind.name, "")
    return _others(kind, shown), [
        (field.name, field.is_repeated)
        for field in kind.fields
        if (inner := field.message_type)
        and field.name in shown.split()
        and not (inner.GetOptions().map_entry or inner.full_name == "google.protobuf.Struct")
        and any(_secrets(inner))
    ]


def _clear_unnamed(message: Message) -> None:
    unnamed, holding_more = _secrets(message.DESCRIPTOR)
    for name in unnamed:
        message.ClearField(name)
    for name, is_list in holding_more:
        if is_list:
            for part in getattr(message, name)[:]:
                _clear_unnamed(part)
        elif message.HasField(name):
            _clear_unnamed(getattr(message, name))


def clear_secret_fields(message: Message) -> None:
    """Clears, at every depth, what `SHOWN` does not name."""
    message.DiscardUnknownFields()
    _clear_unnamed(message)
