"""The odds of what combatants could do, for someone who is about to declare."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Struct
from msgspec.structs import replace

from turnlog.v1 import odds_pb2 as pb
from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import STANCE_PARTY, Sheet
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter import forms, limits
from turnlog_service.encounter.actions import declarations, who_may_act
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Declaration, Fight
from turnlog_service.odds import known
from turnlog_service.odds.attacks import Aim
from turnlog_service.odds.races import Races, Runner
from turnlog_service.odds.tactics import average_damage
from turnlog_service.refusal import Refusal, denied, not_found, not_now, over_limit, quoted
from turnlog_service.views.knowledge import Knowledge

MAX_ACTIONS = 100
MAX_OPPOSED = 12
# Orders that one request may work through before it samples, and the samples for each action then.
_MOST_ORDERS, _SAMPLES = 2_500, 400


class _Plan(NamedTuple):
    """One thing that combatants who are alike could do."""

    alike: Sequence[Combatant]
    runner: Runner
    action: Action | None = None


def declaration_from(
    rules: Rules,
    fight: Fight,
    who: Combatant,
    form: Struct | Mapping[str, object],
    action: Action | None = None,
) -> Declaration:
    """Raises a `Refusal` if the system does not allow it."""
    given = form if isinstance(form, Struct) else ParseDict(dict(form), Struct())
    checked = forms.checked(rules.system.declaration_type, given, "declaration")
    made = declarations.worded(rules.system, fight, who, checked, action)
    return Declaration(forms.pack(checked), made.summary, made.action)


def _asked_for(knowledge: Knowledge, ids: Sequence[str]) -> list[str]:
    for key in ids:
        if not knowledge.sees(key):
            raise not_found(
                "UNKNOWN_COMBATANT", "There is no combatant with that id.", "Take one from the view."
            )
        if not knowledge.caller.plays(key):
            raise denied(
                "NOT_YOURS",
                f"You do not play {quoted(knowledge.fight.combatants[key].name)}.",
                "Ask for your own.",
                combatant_id=key,
            )
    wanted = set(ids)
    return [
        key
        for key in knowledge.fight.combatants
        if key in wanted or (not ids and knowledge.caller.plays(key) and knowledge.sees(key))
    ]


class _Question:
    def __init__(self, rules: Rules, fight: Fight, request: pb.GetOddsRequest, knows_foes: bool) -> None:
        self._rules, self._fight, self._request, self._knows_foes = rules, fight, request, knows_foes
        self._declares, self._settled = rules.system.declaration_type is not None, fight.phase >= PHASE_TURNS
        self._setting = replace(known.setting_of(fight), round=max(1, fight.round + self._settled))
        self._sheets_suffice = rules.system.places_alone(fight)
        # Actions that the system cannot tell apart share a runner, and so the work.
        self._runners: dict[Hashable, Runner] = {}
        self._able = [who for who in fight.combatants.values() if not (who.defeated or who.down)]

    def _likeness(self, who: Combatant) -> Hashable:
        sheet, fight = Sheet.FromString(who.sheet.SerializeToString()), self._fight
        for name in ("name", "external_ids", "note", "max_hp"):
            sheet.ClearField(name)
        state = (
            who.initiative,
            *fight.conditions(who.id).items(),
            *who.spent.items(),
            self._sheets_suffice or who.hp,
        )
        return sheet.SerializeToString(deterministic=True), self._present(who), state

    def _alike(self, combatants: Iterable[Combatant]) -> list[list[Combatant]]:
        found: dict[Hashable, list[Combatant]] = {}
        for who in combatants:
            found.setdefault(self._likeness(who), []).append(who)
        return list(found.values())

    def _present(self, who: Combatant) -> Declaration | None:
        """What they have declared, or else did last."""
        return self._fight.declarations.get(who.id) or self._fight.earlier_declarations.get(who.id)

    def _plan(
        self, alike: Sequence[Combatant], declaration: Declaration | None, action: Action | None = None
    ) -> _Plan:
        who = alike[0]
        kind = (
            saved_actions.kind_in(self._rules.system.action_kinds, saved_actions.category(who.sheet, action))
            if action
            else ""
        )
        if (key := (who.id, who.side, declaration, kind)) not in self._runners:
            initiative = None if self._settled else who.initiative
            copy = replace(who, id=str(len(self._runners)), group="", hidden=False, initiative=initiative)
            self._runners[key] = Runner(copy, declaration, kind)
        return _Plan(alike, self._runners[key], action)

    def _worded(
        self, who: Combatant, form: Struct | Mapping[str, object], action: Action | None = None
    ) -> Declaration:
        return declaration_from(self._rules, self._fight, who, form, action)

    def _saved(self, alike: Sequence[Combatant]) -> Iterator[_Plan]:
        who, present = alike[0], self._present(alike[0])
        for action in declarations.declarable(self._rules.system, self._fight, who):
            if not self._declares:
                yield self._plan(alike, None, action)
            elif present and present.action == action.name:
                yield self._plan(alike, present, action)
            else:
                with suppress(Refusal):
                    form = declarations.form_of(self._rules.system, who, action)
                    yield self._plan(alike, self._worded(who, form, action), action)

    def _likeliest(self, alike: Sequence[Combatant]) -> _Plan:
        who, present = alike[0], self._present(alike[0])
        if present or not self._declares:
            return self._plan(
                alike, present, saved_actions.find(who.sheet, present.action) if present else None
            )
        return next(self._saved(alike), None) or self._plan(
            alike, self._worded(who, self._rules.system.samples[0])
        )

    def _plans(self, alike: Sequence[Combatant]) -> list[_Plan]:
        if self._request.action:
            system, action = self._rules.system, who_may_act.saved_action(alike[0], self._request.action)
            more = forms.checked(system.declaration_type, self._request.declaration, "declaration")
            form = declarations.form_of(system, alike[0], action, more)
            return [
                self._plan(alike, self._worded(alike[0], form, action) if self._declares else None, action)
            ]
        if self._request.HasField("declaration"):
            return [self._plan(alike, self._worded(alike[0], self._request.declaration))]
        present, saved = self._present(alike[0]), list(self._saved(alike))
        if present and present.form is not None and not present.action:
            return [self._plan(alike, present), *saved]
        return saved or [self._likeliest(alike)]

    def _made_up(self, of_the_party: bool) -> list[_Plan]:
        foe = known.made_up("", of_the_party)
        if of_the_party:
            # As a side of their own they could come to share a die with those whom they race.
            sides = (side.name for side in self._fight.sides.values() if side.stance == STANCE_PARTY)
            foe = replace(foe, side=next(sides, foe.side))
        if not self._declares:
            return [self._plan([foe], None)._replace(alike=())]
        forms_given = self._request.against or self._rules.system.samples[:1]
        return [self._plan([foe], self._worded(foe, form))._replace(alike=()) for form in forms_given]

    def _cast(self, everyone: Sequence[Sequence[Combatant]]) -> Iterator[Sequence[Combatant]]:
        """The first to have joined, and enough of the party and of the rest, however late they came."""
        counts = Counter[bool]()
        for alike in everyone:
            in_party = self._fight.in_party(alike[0])
            if counts.total() < 2 * MAX_OPPOSED or counts[in_party] < MAX_OPPOSED:
                counts[in_party] += 1
                yield alike

    def _add_order(
        self, answers: Sequence[tuple[_Plan, pb.ActionOdds]], everyone: Sequence[Sequence[Combatant]]
    ) -> None:
        fight = self._fight
        cast = [self._likeliest(alike) for alike in self._cast(everyone)]
        opposed = {}
        for in_party in {fight.in_party(plan.runner.who) for plan, _ in answers}:
            real = [plan for plan in cast if fight.in_party(plan.runner.who) != in_party]
            usable = real and self._knows_foes and not self._request.against
            opposed[in_party] = real[:MAX_OPPOSED] if usable else self._made_up(not in_party)
        in_play = {plan.runner.who.id: plan for plans in opposed.values() for plan in plans}
        runners = [plan.runner for plan in (*(plan for plan, _ in answers), *in_play.values())]
        races = Races(self._rules, self._setting, runners, _MOST_ORDERS, _SAMPLES, [p.runner for p in cast])
        for plan, answer in answers:
            in_party = fight.in_party(plan.runner.who)
            allies = [
                other
                for other in cast
                if fight.in_party(other.runner.who) == in_party and plan.alike[0] not in other.alike
            ]
            theirs = [other.runner for other in opposed[in_party]]
            company = [other.runner for other in allies] + theirs if self._declares else []
            where, outcomes = races.run(plan.runner, theirs, company)
            answer.MergeFrom(where)
            for other, race in zip(opposed[in_party], outcomes, strict=True):
                odds, declaration = race.odds(), other.runner.declaration
                odds.against = declaration.summary if declaration else ""
                odds.opponent_ids.extend(who.id for who in other.alike)
                answer.order.append(odds)

    def _attacks(
        self, who: Combatant, action: Action, everyone: Sequence[Sequence[Combatant]]
    ) -> Iterator[pb.AttackOdds]:
        fight, in_party = self._fight, self._fight.in_party(who)
        foes = [alike for alike in everyone if fight.in_party(alike[0]) != in_party]
        if foes and self._knows_foes and not self._request.armor_classes:
            for alike in foes[:MAX_OPPOSED]:
                odds = Aim(self._rules, fight, who, alike[0]).odds(action)
                odds.opponent_ids.extend(foe.id for foe in alike)
                yield odds
            return
        for armor_class in self._request.armor_classes or [who.sheet.armor_class] * who.sheet.HasField(
            "armor_class"
        ):
            foe = known.made_up("\nfoe", not in_party, limits.number(armor_class, "An armour class"))
            facing = replace(fight, sides=self._setting.sides, combatants=fight.combatants | {foe.id: foe})
            yield Aim(self._rules, facing, who, foe).odds(action)

    def answer(self, ids: Sequence[str]) -> list[pb.CombatantOdds]:
        wanted, everyone = set(ids), self._alike(self._able)
        found, answers = [], list[tuple[_Plan, pb.ActionOdds]]()
        for alike in self._alike(who for who in self._able if who.id in wanted):
            found.append(own := pb.CombatantOdds(combatant_ids=[who.id for who in alike]))
            answers += [(plan, own.actions.add()) for plan in self._plans(alike)]
            if len(answers) > MAX_ACTIONS:
                raise over_limit(
                    f"Odds come for at most {MAX_ACTIONS} actions at once.",
                    "Name fewer combatants, or one declaration.",
                    limit=MAX_ACTIONS,
                )
        for plan, answer in answers:
            who, declaration, action = plan.alike[0], plan.runner.declaration, plan.action
            answer.summary = declaration.summary if declaration else ""
            answer.declared = bool(
                declaration and not self._settled and declaration == self._fight.declarations.get(who.id)
            )
            if action:
                answer.action, answer.average_damage = action.name, average_damage(who.sheet, action)
                if answer.average_damage or any(
                    part.save or saved_actions.is_attack(part)
                    for part in saved_actions.parts(who.sheet, action)
                ):
                    answer.attacks.extend(self._attacks(who, action, everyone))
        if answers and not (self._settled and self._rules.system.keeps_order(self._fight)):
            try:
                self._add_order(answers, everyone)
            except Refusal as refusal:
                if refusal.reason != "NO_ODDS":
                    raise
        return found


def odds(rules: Rules, knowledge: Knowledge, request: pb.GetOddsRequest) -> list[pb.CombatantOdds]:
    if knowledge.fight.settings.hide_odds:
        raise not_now("ODDS_HIDDEN", "This table plays without odds.", "The game master can turn them on.")
    if max(len(request.against), len(request.armor_classes)) > MAX_OPPOSED:
        raise over_limit(
            f"Odds come against at most {MAX_OPPOSED} things at once.", "Name fewer.", limit=MAX_OPPOSED
        )
    ids = _asked_for(knowledge, request.combatant_ids)
    return _Question(rules, known.as_known(knowledge), request, knowledge.everything).answer(ids)
