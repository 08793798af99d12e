"""An action's attack, save, damage and healing, from its text."""

import re

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.effect_pb2 import EffectPlan
from turnlog_service.rosters.fifth import damage
from turnlog_service.rosters.fifth.consequences import Consequences, is_conditional, sentences
from turnlog_service.rosters.notations import SIGNED, plain, signed
from turnlog_service.rosters.sheets import weapon_category

ABILITIES = ("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma")
_BY_ABBREVIATION = {ability[:3]: ability for ability in ABILITIES}
_ABILITY = "|".join((*ABILITIES, *_BY_ABBREVIATION))

_ATTACK = re.compile(
    rf"\b(?P<kind>melee or ranged|melee|ranged) (?P<with>weapon |spell )?attack(?: roll)?"
    rf"(?:[:.,]? ?(?P<bonus>{SIGNED})|:)|(?:^|\battack: )(?P<bare>{SIGNED}) to hit"
)
_HIT = re.compile(r"\bhit ?: ?")
# Some files have lost the word "Hit:", which follows the reach and the target.
_REACH = re.compile(
    r"[0-9] ?(?:ft|feet)\b\.?+(?!,? or ran)(?:,? one [^.]{1,100}\.)?,? ?|to hit[.,]? (?=[0-9]+[ d])"
)
_SAVE = re.compile(
    rf"(?<!successful )\bdc ?(?P<dc>[0-9]{{1,2}}) (?P<ability>{_ABILITY})(?: or [a-z]+)? sav(?:ing throw|e)\b"
    rf"|\b(?P<ability_2024>{_ABILITY}) saving throw ?: ?dc ?(?P<dc_2024>[0-9]{{1,2}})"
)
_FAILURE = re.compile(r"(?:first failure:?|(?<!second )failure ?:) ")
_AFTER_FAILURE = re.compile(
    r"\b(?:success ?:|second failure|subsequent failure|failure (?:or success|by [0-9]))"
)
_ON_FAILURE = re.compile(
    r"(?:on a fail(?:ure|ed save|ed saving throw)|if (?:the sav[a-z ]{1,10}|it) fails), "
)
_HALF = re.compile(r"half as much|\bhalf (?:the |that |of the )?(?:[a-z]+ )?damage|or half on a success")
_LEADS_TO_SAVE = re.compile(
    r"(?:,? and )?(?:the|that) (?:target|creature) (?:must|is subjected)|\bit (?:must|is subj)"
)
# "If the target is a humanoid", and the like.
_OF_A_KIND = re.compile(
    r"if the target is an? (?:humanoid|non-|creature (?:other than|that isn't))[^,]{0,40}, $"
)
_HEALING = re.compile(rf"\b(?:regains|gains) {damage.AMOUNT} (?P<temporary>temporary )?hit points")


def wording(text: str) -> str:
    """As the patterns expect it."""
    # A PDF may have a gap in "1 d6".
    return re.sub(r"[*_]|(?<=\([0-9]) (?=d[0-9])", "", plain(text).lower())


def ability(abbreviation: str) -> str:
    return _BY_ABBREVIATION.get(abbreviation[:3].lower(), "")


def _failure(text: str, save: re.Match[str]) -> list[str]:
    """The sentences on a failed save."""
    rest = text[save.end() :]
    if save["dc_2024"]:
        failure = _FAILURE.search(rest)
        return sentences(_AFTER_FAILURE.split(rest[failure.end() :])[0]) if failure else []
    first, *others = sentences(rest) or [""]
    # What follows a repeated save's failure is not what the first one brings.
    for index, sentence in enumerate(others):
        if "repeat" in sentence:
            break
        if opening := _ON_FAILURE.match(sentence):
            return [sentence[opening.end() :], *others[index + 1 :]]
    return [first.partition(" or half")[0], *others]


def _add_save(action: pb.Action, text: str, save: re.Match[str]) -> Consequences:
    action.save = ability(save["ability"] or save["ability_2024"])
    action.save_dc = int(save["dc"] or save["dc_2024"])
    failed = Consequences(_failure(text, save), action.save, action.save_dc)
    action.half_on_save = bool(failed.damage and _HALF.search(text, save.end()))
    return failed


def _read_hit(action: pb.Action, hit: str) -> list[pb.Action]:
    save = _SAVE.search(hit)
    before = sentences(hit[: save.start()] if save else hit)
    condition = ""
    if save and before:
        # In the wording of 2024, the sentence that leads to the save is one of its own.
        leading = _LEADS_TO_SAVE.search(before[-1])
        condition = before[-1] = before[-1][: leading.start()] if leading else before[-1]
    struck = Consequences(before)
    action.damage = struck.damage
    of_a_kind = _OF_A_KIND.search(condition)
    if not save or (is_conditional(condition) and not of_a_kind):
        action.effects.extend(struck.effects)
        return []
    action.hit_effects.extend(struck.effects)
    failed = _add_save(action, hit, save)
    if not of_a_kind:
        action.save_damage = failed.damage
        action.effects.extend(failed.effects)
        return []
    # turnlog does not know who is an elf, so what the save is against becomes an action for the game master.
    action.half_on_save = False
    if not failed.effects and not failed.damage:
        return []
    name = f"{action.name} (failed save)"
    return [pb.Action(name=name, damage=failed.damage, effects=failed.effects, category=pb.CATEGORY_OTHER)]


def _read_attack(action: pb.Action, text: str, attack: re.Match[str]) -> list[pb.Action]:
    action.attack = True
    if bonus := attack["bonus"] or attack["bare"]:
        action.attack_bonus = signed(bonus)
    if attack["with"] == "spell ":
        action.category = pb.CATEGORY_POWER
        action.tags.append("magical")
    elif attack["kind"] == "ranged":
        action.category = pb.CATEGORY_RANGED
    else:
        action.category = weapon_category(action.name, pb.CATEGORY_NATURAL)
    hit = _HIT.search(text, attack.end()) or _REACH.search(text, attack.end() - len("to hit"))
    return _read_hit(action, text[hit.end() :]) if hit else []


def _read_certain(action: pb.Action, text: str) -> None:
    """Damage or healing that needs no roll."""
    for sentence in sentences(text.removeprefix("trigger:"))[:2]:
        if re.search(
            r"\b(?:if|when|whenever|while|at the (?:start|end) of)\b", sentence.partition(" until ")[0]
        ):
            return
        if dealt := damage.taken(sentence):
            action.damage = dealt
            return
        if healing := _HEALING.search(sentence):
            action.healing, action.temporary = damage.amount(healing), bool(healing["temporary"])
            return


def effects_of_a_hit(text: str) -> list[EffectPlan]:
    """Of a text that goes on from another attack, as in "If the attack hits, the target is swallowed"."""
    return Consequences(sentences(wording(text).partition("if the attack hits, ")[2])).effects


def read_figures(action: pb.Action) -> list[pb.Action]:
    """Fills in an action from its text. Gives further actions that the text calls for."""
    text = wording(action.text)
    if attack := _ATTACK.search(text):
        return _read_attack(action, text, attack)
    if save := _SAVE.search(text):
        failed = _add_save(action, text, save)
        action.damage = failed.damage
        action.effects.extend(failed.effects)
    else:
        _read_certain(action, text)
    if save or action.damage or action.healing:
        breath = "breath" in action.name.lower() or "exhales" in text
        action.category = pb.CATEGORY_BREATH if breath else pb.CATEGORY_POWER
        if re.search(r"\bmagical|this magic", text):
            action.tags.append("magical")
    elif re.search(r"\bcasts?\b", text):
        action.category = pb.CATEGORY_SPELL
    return []
