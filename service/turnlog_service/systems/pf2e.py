"""Pathfinder 2e: d20 + Perception or a skill, rolled once. A delay or a knockout moves the place for good."""

from collections.abc import Iterator

from turnlog.v1.event_pb2 import ActionRecorded
from turnlog.v1.pf2e_pb2 import Pf2eTraits
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place, Rank, Turn
from turnlog_service.encounter.system import Ask, Placing, Reactions
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import order
from turnlog_service.refusal import quoted
from turnlog_service.systems import delaying
from turnlog_service.systems.fixed_places import FixedPlaces, Score


class Pf2e(FixedPlaces):
    id = "pf2e"
    name = "Pathfinder 2e"
    summary = (
        "Everyone rolls a d20 and adds Perception or a skill, once. The highest goes first, and enemies win "
        "ties. Whoever delays, or is knocked out, takes a new place for good."
    )
    ruleset = "pf2e"
    traits_type = Pf2eTraits
    action_kinds = ("strike", "spell", "move", "other")
    reactions = Reactions.PER_TURN
    takes_totals = True

    def score(self, fight: Fight, who: Combatant) -> Score:
        traits = typed(Pf2eTraits, who.traits)
        if traits.HasField("skill_bonus"):
            return Score("1d20", traits.skill_bonus, traits.skill or "skill")
        # Perception owes nothing to Dexterity, so an unknown bonus is none.
        return Score("1d20", who.sheet.initiative_bonus, traits.skill or "Perception")

    def tie_breaks(self, fight: Fight, who: Combatant) -> Rank:
        return (int(fight.in_party(who) or who.sheet.player_character),)

    def open_round(self, table: Table) -> None:
        delaying.drop_defeated(table)

    def open_turn(self, table: Table, turn: Turn) -> None:
        # Their old place has come round again.
        delaying.lose(table, turn.actor_ids)

    def asks(self, fight: Fight) -> Iterator[Ask]:
        yield from delaying.offers_to_delay(fight)
        yield from delaying.offers_to_step_in(fight, for_good=True)

    def forbids(self, fight: Fight, actor: Combatant, action: ActionRecorded) -> str:
        if actor.id in fight.delaying:
            return f"{quoted(actor.name)} has no reactions while delaying. Step in first."
        return ""

    def after_fall(self, table: Table, combatant: Combatant) -> None:
        fight, turn = table.fight, table.fight.active
        held = fight.slots_of(combatant.id)
        if turn is None or not held or combatant.defeated or combatant.id in turn.actor_ids:
            return
        delaying.lose(table, [combatant.id])
        now = next((slot.rank for slot in fight.slots if slot.id == turn.slot_id), fight.reached)
        place = Place(combatant.id, "just before the turn in which they fell")
        placing = Placing(order.rank_before(fight, now), "knocked out", place)
        order.change(table, [placing], leaving=[(slot, combatant.id) for slot in held], played=True)
