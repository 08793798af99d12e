"""A fight to be simulated, and what keeps one from being simulated."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct as Form
from msgspec import Struct
from msgspec.structs import replace

from turnlog.v1.command_pb2 import OUTCOME_UNSPECIFIED, Command, EditCombatant
from turnlog.v1.event_pb2 import Attempt, EncounterCreated
from turnlog.v1.odds_pb2 import Difficulty, Variant
from turnlog.v1.view_pb2 import PHASE_ENDED
from turnlog_service import games
from turnlog_service.dice.sources import DiceSource, PlainDice
from turnlog_service.encounter.cast import party_transfer
from turnlog_service.encounter.cast.combatants import edit_combatant
from turnlog_service.encounter.engine.commands import IN_A_FIGHT
from turnlog_service.encounter.engine.decide import Context, Decision, create
from turnlog_service.encounter.request_context import Party
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Caller, Combatant, Encounter, Fight
from turnlog_service.odds.attacks import outcomes
from turnlog_service.odds.expressions import faces_from
from turnlog_service.odds.scratch import Scratch, counted_ids
from turnlog_service.odds.tactics import FOES, PARTY, Repertoire, able
from turnlog_service.refusal import Refusal, not_now, over_limit, quoted
from turnlog_service.views.knowledge import GAME_MASTER, Knowledge

MAX_COMBATANTS = 100
# It judges nothing, so a simulation takes the other instead.
_PLAIN, _INSTEAD_OF_PLAIN = "plain", "dnd5e"
_MOST_NAMED = 6


class Scenario(Struct, frozen=True):
    fight: Fight
    # Of its latest event.
    sequence: int
    # When hit points are rolled, each fight rolls its own: `fight` then lacks what these commands add.
    setting_up: Sequence[Command] = ()
    remarks: Sequence[str] = ()

    @property
    def rules(self) -> Rules:
        return games.rules_of(self.fight)

    def table(self, random: Random) -> Scratch:
        table = Scratch(self.rules, self.fight, faces_from(random), self.sequence)
        for command in self.setting_up:
            IN_A_FIGHT.carry_out(table, command)
        return table

    @property
    def sample(self) -> Fight:
        """With everyone in it."""
        return self.table(Random(0)).fight

    @property
    def variant(self) -> Variant:
        return Variant(system_id=self.fight.system_id, options=Form.FromString(self.fight.options))

    @property
    def title(self) -> str:
        options = (f"{name}={value}" for name, value in sorted(MessageToDict(self.variant.options).items()))
        return " ".join([self.rules.system.name, *options]).replace("=True", "").replace("_", " ")


def _judging(ruleset_id: str) -> tuple[str, list[str]]:
    if ruleset_id != _PLAIN:
        return ruleset_id, []
    return _INSTEAD_OF_PLAIN, [
        f"The ruleset {_PLAIN} judges nothing, so {_INSTEAD_OF_PLAIN} judges these fights."
    ]


def context_for(rules: Rules, dice: DiceSource, sequence: int = 0, caller: Caller = GAME_MASTER) -> Context:
    knowledge = Knowledge(caller, Fight())
    return Context(
        rules=rules, caller=caller, knowledge=knowledge, time_ms=0, new_id=counted_ids(sequence), dice=dice
    )


def creation(scenario: Scenario) -> EncounterCreated:
    fight = scenario.fight
    return EncounterCreated(
        options=scenario.variant.options, ruleset_options=Form.FromString(fight.ruleset_options)
    )


def _rolls_hit_points(commands: Sequence[Command]) -> bool:
    entries = (entry for command in commands for entry in command.add_combatants.entries)
    return any(entry.roll_hp or not entry.sheet.HasField("max_hp") for entry in entries)


def _anew(variant: Variant, ruleset_id: str, ruleset_options: Form, commands: Sequence[Command]) -> Scenario:
    """`commands` seat the combatants."""
    ruleset_id, remarks = _judging(games.rules_named(variant.system_id, ruleset_id).ruleset.id)
    rules = games.rules_named(variant.system_id, ruleset_id)
    context = context_for(rules, PlainDice(faces_from(Random(0))))
    created = EncounterCreated(options=variant.options, ruleset_options=ruleset_options)
    later = commands if _rolls_hit_points(commands) else ()
    made: Decision = create(created, () if later else commands, context)
    return checked(Scenario(made.state.fight, made.state.sequence, later, remarks))


def compared(
    variants: Sequence[Variant],
    ruleset_id: str,
    ruleset_options: Form,
    seating: Callable[[Variant], Sequence[Command]],
) -> list[Scenario]:
    """All have one ruleset, so that only initiative differs."""
    ruleset_id = games.rules_named(variants[0].system_id, ruleset_id).ruleset.id
    return [_anew(variant, ruleset_id, ruleset_options, seating(variant)) for variant in variants]


def with_party(encounter: Encounter, party: Party | None) -> Encounter:
    """A campaign's fight that has not started, with the party in it as it now is."""
    if party is None or encounter.fight.round:
        return encounter
    rules = games.rules_of(encounter.fight)
    table = Scratch(rules, encounter.fight, faces_from(Random(0)), encounter.sequence, party)
    party_transfer.take_party(table, surprised=False)
    return replace(encounter, fight=table.fight, sequence=table.sequence)


def _unlinked(fight: Fight, sequence: int) -> Scratch:
    """No tabletop rolls for anyone in a simulation, so the ruleset must."""
    table = Scratch(games.rules_of(fight), fight, faces_from(Random(0)), sequence)
    for who in fight.combatants.values():
        if party_transfer.ROLLS_ELSEWHERE in who.sheet.stats:
            edit = EditCombatant(combatant_id=who.id, sheet=who.sheet, fields=["stats"])
            del edit.sheet.stats[party_transfer.ROLLS_ELSEWHERE]
            edit_combatant(table, edit)
    return table


def from_now_on(encounter: Encounter) -> Scenario:
    fight = encounter.fight
    if fight.phase == PHASE_ENDED:
        raise _cannot("The fight has ended.", "Name systems to play its survivors under, or fork it.")
    ruleset_id, remarks = _judging(games.rules_of(fight).ruleset.id)
    # The tactics make the rolls, and decline those that are only offered.
    fight = replace(fight, ruleset_id=ruleset_id, settings=type(fight.settings)())
    table = _unlinked(fight, encounter.sequence)
    return checked(Scenario(table.fight, table.sequence, remarks=remarks))


def _cannot(cause: str, way_out: str) -> Refusal:
    return not_now("CANNOT_SIMULATE", cause, way_out)


def _listed(combatants: Sequence[Combatant]) -> str:
    names = list(dict.fromkeys(who.group or who.name for who in combatants))
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(map(quoted, names[:_MOST_NAMED])) + more


def _unjudged(
    rules: Rules, fight: Fight, actor: Combatant, targets: Sequence[Combatant]
) -> Iterator[tuple[Attempt, Combatant]]:
    repertoire = Repertoire(rules.system, actor)
    used = (*repertoire.harmful, *repertoire.legendary)
    for part in {
        part.name: part for action in used for part in saved_actions.parts(actor.sheet, action)
    }.values():
        # An empty save stands for the roll to hit.
        for save in [""] * saved_actions.is_attack(part) + [part.save] * bool(part.save):
            for target in targets:
                attempt = Attempt(actor_id=actor.id, target_id=target.id, action=part, save=save)
                if OUTCOME_UNSPECIFIED in outcomes(rules.ruleset, fight, attempt).ways:
                    yield attempt, target


def _one_of_each(combatants: Sequence[Combatant]) -> list[Combatant]:
    return list({(who.sheet.armor_class, who.stats, who.group or who.id): who for who in combatants}.values())


def checked(scenario: Scenario) -> Scenario:
    """Refuses what would give a result that means nothing, and remarks on what is left out."""
    rules, fight = scenario.rules, scenario.sample
    if len(fight.standing()) > MAX_COMBATANTS:
        cause = f"A simulated fight may have at most {MAX_COMBATANTS} combatants."
        raise over_limit(cause, "Leave some out.", limit=MAX_COMBATANTS)
    fighting = [who for who in fight.standing() if fight.sides[who.side].stance in (PARTY, FOES)]
    if unknown := [who for who in fighting if not rules.ruleset.can_be_worn_down(who)]:
        raise _cannot(f"The hit points of {_listed(unknown)} are not known.", "Put them on the sheet.")
    party, foes = able(fight, PARTY), able(fight, FOES)
    if not (party and foes):
        lacking = "foe" if party else "member of the party"
        raise _cannot(f"There is no {lacking} who can fight.", "Add one. Player characters make the party.")
    if not fight.round:
        rules.system.check_start(fight)
    idle = [who for who in fighting if not Repertoire(rules.system, who).harmful]
    if len(idle) == len(fighting):
        raise _cannot(
            "Nobody has an action that deals damage.", "Give them one, as with the columns Attack and Damage."
        )
    guessed = []
    for actors, targets in ((party, foes), (foes, party)):
        for actor in _one_of_each(actors):
            for attempt, target in _unjudged(rules, fight, actor, _one_of_each(targets)):
                if not attempt.save:
                    cause = (
                        f"The ruleset {rules.ruleset.id} cannot tell whether the "
                        f"{quoted(attempt.action.name)} of "
                        f"{quoted(actor.name)} hits {quoted(target.name)}."
                    )
                    raise _cannot(
                        cause, "Give an armour class, and an attack bonus or THAC0 that goes with it."
                    )
                guessed.append(target)
    remarks = [
        *[f"No action that deals damage is saved for {_listed(idle)}, who will hurt nobody."] * bool(idle),
        *[f"A save of {_listed(guessed)} is not known, and is the toss of a coin."] * bool(guessed),
    ]
    return replace(scenario, remarks=[*scenario.remarks, *remarks])


def difficulty(scenario: Scenario) -> Difficulty | None:
    fight = scenario.sample
    party = [who for who in fight.standing() if fight.in_party(who) and who.sheet.player_character]
    foes = [who for who in fight.standing() if fight.sides[who.side].stance == FOES]
    return scenario.rules.ruleset.difficulty(fight, party, foes) if party and foes else None
