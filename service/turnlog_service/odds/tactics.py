"""How everyone behaves in a simulated fight. docs/odds.md says the same in words."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from random import Random

from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import combatant_pb2
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import CATEGORY_BREATH, Action
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.command_pb2 import MoveOn, StartFight
from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_SETUP
from turnlog_service.encounter.actions import declarations, use_action, who_may_act
from turnlog_service.encounter.engine import rounds
from turnlog_service.encounter.health import counters
from turnlog_service.encounter.rolls.attempt_prompts import PAUSED_ROLL
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Fight, Turn
from turnlog_service.encounter.system import Ask, Question, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn, answers, awaited
from turnlog_service.odds.expressions import average
from turnlog_service.refusal import Refusal

MAX_ROUNDS = 50
# There is no map to say how many an area holds.
IN_AN_AREA = 2
PARTY, FOES = combatant_pb2.STANCE_PARTY, combatant_pb2.STANCE_HOSTILE
# Nobody is there to roll their own saves.
_MANNER = ev.Attempt(roll_saves=True).SerializeToString()


def targets_of(action: Action) -> int:
    return (
        IN_AN_AREA
        if action.save
        and not saved_actions.is_attack(action)
        and (action.half_on_save or action.category == CATEGORY_BREATH)
        else 1
    )


def average_damage(sheet: Sheet, action: Action) -> float:
    return sum(
        average(part.damage) + average(part.save_damage) for part in saved_actions.parts(sheet, action)
    )


def harmful(sheet: Sheet) -> list[Action]:
    """The most harmful first."""
    worth = {action.name: average_damage(sheet, action) * targets_of(action) for action in sheet.actions}
    return sorted(
        (a for a in sheet.actions if worth[a.name] > 0 and not a.reaction), key=lambda a: -worth[a.name]
    )


def healing(sheet: Sheet) -> list[Action]:
    found = (a for a in sheet.actions if a.healing and not (a.temporary or a.reaction or a.legendary_cost))
    return sorted(found, key=lambda action: -average(action.healing))


class Repertoire:
    """What a combatant chooses from. It is worked out once for all fights."""

    def __init__(self, system: System, who: Combatant) -> None:
        self.legendary = [action for action in harmful(who.sheet) if action.legendary_cost]
        self.harmful = [action for action in harmful(who.sheet) if not action.legendary_cost]
        self.healing = healing(who.sheet)
        self.by_name = {action.name: action for action in (*self.harmful, *self.healing)}
        self.kinds = {
            name: saved_actions.kind_in(system.action_kinds, saved_actions.category(who.sheet, action))
            for name, action in self.by_name.items()
        }
        # An attack can be made again in a further turn of the round.
        self.once = {
            name
            for name, action in self.by_name.items()
            if saved_actions.category(who.sheet, action) in saved_actions.SPELLS
            or not saved_actions.is_attack(saved_actions.parts(who.sheet, action)[0])
        }
        self.forms: dict[str, Struct] = {}
        for name, action in self.by_name.items() if system.declaration_type else ():
            with suppress(Refusal):
                self.forms[name] = declarations.form_of(system, who, action)


def able(fight: Fight, stance: int) -> list[Combatant]:
    sides = [name for name, side in fight.sides.items() if side.stance == stance]
    return [who for who in fight.combatants.values() if who.side in sides and not who.down]


def _fallen_allies(fight: Fight, who: Combatant) -> list[Combatant]:
    return [o for o in fight.combatants.values() if o.hp == 0 and o.side == who.side and not o.defeated]


def _is_needed(ask: Ask) -> bool:
    return not ask.optional or ask.key.startswith(PAUSED_ROLL)


class Tactics:
    """Plays one fight, a step at a time."""

    def __init__(self, rules: Rules, random: Random, repertoires: dict[str, Repertoire]) -> None:
        """`repertoires` is filled in on the way, by name."""
        self._rules, self._random, self._repertoires = rules, random, repertoires
        self._last_round = 0
        # The round in which each last did something that can be done only once in a round.
        self._spent: dict[str, int] = {}
        # Those of each stance who can fight, for as long as nobody's vitals change.
        self._able: tuple[object, dict[int, list[Combatant]]] = (None, {})

    def step(self, table: Table) -> bool:
        """Plays a turn, or answers what play waits for. Says whether the fight goes on."""
        rules, fight = self._rules, table.fight
        self._last_round = self._last_round or fight.round + MAX_ROUNDS
        if fight.phase == PHASE_SETUP:
            rounds.start_fight(table, StartFight())
        elif fight.active:
            self._take_turn(table, fight.active)
            # Those who share a turn all act, whoever falls in it.
            if not self._goes_on(table.fight):
                return False
            if turn := table.fight.active:
                active_turn.close(table, turn.waiting_ids)
        elif not (fight.paused or self._goes_on(fight)):
            return False
        elif silent := awaited.undeclared(rules.system, fight):
            for who in silent:
                table.emit(self._declaration(table.fight, who))
        elif not self._answer(table):
            rounds.move_on(table, MoveOn(turn=fight.turn))
        rounds.advance(table)
        return table.fight.round <= self._last_round

    def _fighting(self, fight: Fight) -> dict[int, list[Combatant]]:
        if self._able[0] is not fight.combatants:
            self._able = (fight.combatants, {PARTY: able(fight, PARTY), FOES: able(fight, FOES)})
        return self._able[1]

    def _goes_on(self, fight: Fight) -> bool:
        return all(self._fighting(fight).values())

    def _repertoire(self, who: Combatant) -> Repertoire:
        if who.name not in self._repertoires:
            self._repertoires[who.name] = Repertoire(self._rules.system, who)
        return self._repertoires[who.name]

    def _wishes(self, fight: Fight, who: Combatant) -> Sequence[Action]:
        """What they would like to do, the best first."""
        repertoire = self._repertoire(who)
        if fight.sides[who.side].stance not in (PARTY, FOES):
            return ()
        if repertoire.healing and _fallen_allies(fight, who):
            return repertoire.healing + repertoire.harmful
        return repertoire.harmful

    def _declaration(self, fight: Fight, who: Combatant) -> ev.Declared:
        forms = self._repertoire(who).forms
        for action in self._wishes(fight, who):
            if action.name in forms and not (who.spent and counters.lacking(who, action)):
                with suppress(Refusal):
                    return declarations.worded(self._rules.system, fight, who, forms[action.name], action)
        return ev.Declared(combatant_id=who.id, summary="nothing")

    def _targets(self, fight: Fight, who: Combatant, action: Action) -> list[Combatant]:
        if action.healing:
            return _fallen_allies(fight, who)[:1] or [who]
        foes = self._fighting(fight)[FOES if fight.in_party(who) else PARTY]
        if not foes or not (action.multiattack or action.save):
            return foes and [foes[int(self._random.random() * len(foes))]]
        return self._random.sample(foes, min(len(foes), max(len(action.multiattack), targets_of(action))))

    def _use(
        self, table: Table, who: Combatant, action: Action, kind: str, offer: Question | None = None
    ) -> bool:
        """Says whether the rules allowed it."""
        try:
            use = who_may_act.allowed_use(table, who, action, kind, offer=offer)
        except Refusal:
            return False
        if targets := self._targets(table.fight, who, action):
            # All attacks go to the first target, and to the next only once that one has fallen.
            steps = (
                (part, targets[: 1 if saved_actions.is_attack(part) else targets_of(part)])
                for part in saved_actions.parts(who.sheet, action)
            )
            planned = [use_action.attempt_of(_MANNER, use, step) for step in steps]
            use_action.carry_out(table, use, planned, use_action.Targets(table, [one.id for one in targets]))
        return True

    def _act(self, table: Table, who: Combatant) -> None:
        fight, repertoire = table.fight, self._repertoire(who)
        declared = (fight.declarations or fight.completed) and repertoire.by_name.get(
            who_may_act.declared_action(fight, who)
        )
        for action in [declared] if declared else self._wishes(fight, who):
            if self._use(table, who, action, repertoire.kinds[action.name]):
                if action.name in repertoire.once:
                    self._spent[who.id] = fight.round
                return

    def _take_turn(self, table: Table, turn: Turn) -> None:
        for key in turn.waiting_ids:
            if not (key in turn.unable_ids or key in turn.extra_ids or key in turn.begun_ids):
                for _ in range(self._rules.ruleset.attacks_in_turn):
                    if self._spent.get(key) != table.fight.round:
                        self._act(table, table.fight.combatants[key])
        while (table.fight.paused or table.fight.owed_checks) and self._answer(table):
            pass

    def _choice(self, question: Question) -> Option:
        """A combatant is picked at random, and an outcome that nobody can judge is the toss of a coin."""
        options = question.options
        if question.key.startswith(PAUSED_ROLL):
            return self._random.choice(options[:2])
        return self._random.choice([option for option in options if option.combatant_id] or options[:1])

    def _answer(self, table: Table) -> bool:
        """Answers something that play waits for, if there is anything. Offers are declined."""
        needed = [ask for ask in awaited.asks(self._rules, table.fight) if _is_needed(ask)]
        if not needed:
            return False
        if isinstance(ask := needed[0], RollCall):
            for call in takewhile(lambda other: isinstance(other, RollCall), needed):
                assert isinstance(call, RollCall)
                answers.make_roll(table, call)
                if call.then:
                    break
            return True
        for key in ask.combatant_ids[:1] if ask.actions else ():
            who = table.fight.combatants[key]
            for action in self._repertoire(who).legendary:
                kind = who_may_act.kind_of(self._rules.system, table.fight, who, action)
                if action.name in ask.actions and self._use(table, who, action, kind, ask):
                    return True
        answers.answer(table, ask, self._choice(ask))
        return True
