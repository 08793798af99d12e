"""The commands that a campaign takes: those of a fight that make sense between fights, and its own."""

from turnlog_service.campaign import fights, library, members, party
from turnlog_service.encounter.engine.commands import IN_A_FIGHT, Commands
from turnlog_service.refusal import invalid

_AS_IN_A_FIGHT = (
    *("configure", "remove_combatants", "damage", "heal", "stabilize", "set_vitals", "set_counter"),
    *(
        "apply_effect",
        "remove_effect",
        "drop_concentration",
        "roll_dice",
        "add_note",
        "add_entropy",
        "rotate_seed",
    ),
)

BETWEEN_FIGHTS = Commands(
    {
        **{kind: IN_A_FIGHT.handlers[kind] for kind in _AS_IN_A_FIGHT},
        "edit_combatant": party.edit_character,
        "use_action": party.use_between_fights,
        "rest": party.rest,
        "set_absent": party.set_absent,
        "add_combatants": party.add_characters,
        "save_creatures": library.save_creatures,
        "remove_creatures": library.remove_creatures,
        "edit_member": members.edit_member,
        "set_joining": members.set_joining,
        "settle_clash": fights.settle_clash,
    },
    lambda: invalid(
        "FIGHT_ONLY", "This is done in a fight, and not between fights.", "Start one, or open it."
    ),
)
