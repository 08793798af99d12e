"""The odds between a player character and a foe who have no traits, with no fight around them."""

from collections.abc import Mapping

from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Struct

from turnlog.v1.action_pb2 import (
    CATEGORY_HEAVY_MELEE,
    CATEGORY_LIGHT_MELEE,
    CATEGORY_MELEE,
    CATEGORY_RANGED,
    CATEGORY_SPELL,
    Action,
)
from turnlog.v1.odds_pb2 import ActionOdds
from turnlog_service.encounter import forms
from turnlog_service.encounter.actions import declarations
from turnlog_service.encounter.engine.commands import checked_options
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Fight
from turnlog_service.odds import known
from turnlog_service.odds.declaring import declaration_from
from turnlog_service.odds.races import Races, Runner
from turnlog_service.refusal import not_now

Declared = Mapping[str, object] | Action
_MOST_ORDERS, _SAMPLES = 200_000, 10_000
WEAPONS = (
    Action(name="Dagger", category=CATEGORY_LIGHT_MELEE),
    Action(name="Long sword", category=CATEGORY_MELEE),
    Action(name="Two-handed sword", category=CATEGORY_HEAVY_MELEE),
    Action(name="Long bow", category=CATEGORY_RANGED),
)
SPELLS = tuple(
    Action(name=f"Spell, casting time {time}", category=CATEGORY_SPELL, casting_time=time)
    for time in range(1, 10)
)


def _runner(rules: Rules, setting: Fight, of_the_party: bool, declared: Declared) -> Runner:
    system, who = rules.system, known.made_up(str(of_the_party), of_the_party)
    if system.declaration_type is None:
        if declared:
            raise not_now("NO_DECLARATIONS", "This system has no declarations.", "Leave them out.")
        return Runner(who)
    if not isinstance(declared, Action):
        return Runner(who, declaration_from(rules, setting, who, declared))
    form = declarations.form_of(system, who, declared)
    return Runner(
        who,
        declaration_from(rules, setting, who, form),
        saved_actions.kind_in(system.action_kinds, declared.category),
    )


def duel(rules: Rules, options: Mapping[str, object], own: Declared, theirs: Declared) -> ActionOdds:
    """Each declares a form or an action. The odds are the player character's."""
    packed = forms.pack(checked_options(rules, ParseDict(dict(options), Struct())))
    setting = known.setting_of(Fight(system_id=rules.system.id, options=packed, round=1))
    first, second = _runner(rules, setting, True, own), _runner(rules, setting, False, theirs)
    odds, (race,) = Races(rules, setting, [first, second], _MOST_ORDERS, _SAMPLES).run(first, [second])
    odds.order.append(race.odds())
    if first.declaration and second.declaration:
        odds.summary, odds.order[0].against = first.declaration.summary, second.declaration.summary
    return odds
