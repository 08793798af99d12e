"""The fight that a caller's odds rest on. For a player it is built anew from what they know, so that no
secret can reach the odds."""

from msgspec.structs import replace

from turnlog.v1 import combatant_pb2 as pb
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.effect_pb2 import Effect
from turnlog_service.encounter.state import Combatant, Fight, Side
from turnlog_service.views.knowledge import Knowledge

# No name that a user gives has a line break.
_THEIR_SIDE = {
    True: Side("\nfoes", "\nfoes", pb.STANCE_HOSTILE, ""),
    False: Side("\nparty", "\nparty", pb.STANCE_PARTY, ""),
}


def as_known(knowledge: Knowledge) -> Fight:
    """A player's has the party and their own combatants, and no foe."""
    fight = knowledge.fight
    if knowledge.everything:
        return fight
    allies = {key: _without_note(who) for key, who in fight.combatants.items() if knowledge.is_ally(key)}
    effects = {}
    for effect in fight.effects.values():
        if effect.bearer_id in allies and knowledge.sees_effect(effect):
            effects[effect.id] = Effect.FromString(effect.SerializeToString())
            knowledge.narrow_effect(effects[effect.id])
    return replace(
        setting_of(fight),
        phase=fight.phase,
        combatants=allies,
        sides={who.side: fight.sides[who.side] for who in allies.values()},
        effects=effects,
        declarations={key: made for key, made in fight.declarations.items() if key in allies},
        earlier_declarations={key: made for key, made in fight.earlier_declarations.items() if key in allies},
    )


def _without_note(who: Combatant) -> Combatant:
    sheet = Sheet.FromString(who.sheet.SerializeToString())
    sheet.note = ""
    return replace(who, sheet=sheet)


def setting_of(fight: Fight) -> Fight:
    """Its game, its round and its sides, with two more for foes who are made up."""
    return Fight(
        system_id=fight.system_id,
        options=fight.options,
        ruleset_id=fight.ruleset_id,
        ruleset_options=fight.ruleset_options,
        round=fight.round,
        sides=fight.sides | {side.name: side for side in _THEIR_SIDE.values()},
    )


def made_up(key: str, of_the_party: bool = False, armor_class: int | None = None) -> Combatant:
    """Someone with no traits."""
    side = _THEIR_SIDE[not of_the_party].name
    sheet = Sheet(name="Foe", side=side, armor_class=armor_class, player_character=of_the_party)
    return Combatant(key, "Foe", side, "", False, sheet, b"", None, None, 0, pb.HEALTH_UNHURT, False)
