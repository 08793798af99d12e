"""What a hit or a failed save does, sentence by sentence. A sentence that hangs on an "if" is passed over."""

import re
from collections.abc import Iterable

from turnlog.v1 import effect_pb2 as pb
from turnlog_service.rosters.fifth import damage

# The gravest first.
_CONDITIONS = (
    "petrified|unconscious|paralyzed|stunned|incapacitated|restrained|blinded|frightened|poisoned|charmed|"
    "grappled|prone|deafened|swallowed|engulfed|cursed|diseased|burning"
)
_GRAVITY = _CONDITIONS.split("|")
_GIVEN = re.compile(
    rf"\b(?:is|be|becomes?|falls?|knocked|(?:has|have|gains?) the|starts) (?:also |magically |knocked )*+"
    rf"((?:{_CONDITIONS})(?:(?:,? and |, )(?:knocked )?(?:{_CONDITIONS})){{0,5}})\b"
)
_SIZE = r"(?:tiny|small|medium|large|huge)(?: or (?:smaller|small|medium))?"
# Conditions that nearly every target meets, or that the game master sees to by choosing the target.
_HARMLESS = re.compile(
    rf"if (?:the )?(?:target|creature|it) (?:is (?:an? )?(?:{_SIZE}(?: creature)?|creature)"
    r"(?: or a flammable object[^,]{0,40})?|can see [^,]{1,40})(?:, |$)"
    r"| if it is still [a-z]+| \(escape dc [0-9]+\)|^in addition, |^otherwise, |(?<=^it) otherwise"
)
_IF = re.compile(r"\b(?:if|when(?:ever)?|each time|every|instead|can (?:give|choose|grapple))\b")
_TARGET = re.compile(r"(?:the|an?|each|that) (?:target|creature)\b(?!'s| within)|it ")
# A sentence that goes on about an effect, and the stem of that effect's name.
_ABOUT = re.compile(
    r"(?:until (?:this|the) (grappl|poison|curs)e? ends|while (?:it has the )?([a-z]+)ed\b[^,]{0,30}|"
    r"until [^,]{0,40}(douse)[^,]{0,20}), |(?:an?|the) ([a-z]+)ed (?:target|creature) "
)
_EACH_TURN = re.compile(r"at the (start|end) of each of (its|the target's|[^,.]{1,30}'s) turns")
_REPEATS = re.compile(r"repeats? the sav(?:e|ing throw)")
_REPEATS_WHEN = re.compile(r"at the end of (?:each of its turns|its next turn)")
_FOR = re.compile(r"\b(?:for|after) ([0-9]{1,3}) (round|minute|hour|day)")
_UNTIL = re.compile(r"until the (start|end) of ([^,.]{1,40}?) (next )?turn")
_ROUNDS = {"round": 1, "minute": 10, "hour": 600, "day": 14_400}
# No fight lasts longer, so such an effect stays until it is removed.
_MAX_ROUNDS = 600
# The rules of 2024 say this once, and not in each stat block.
_BURNING = "1d4[fire]"
_BEARER = ("its", "their", "the target's", "the creature's", "that creature's")


def sentences(text: str) -> list[str]:
    return [sentence for sentence in re.split(r"(?<!\bft)\.(?: |$)", text) if sentence]


def without_harmless(sentence: str) -> str:
    return _HARMLESS.sub("", sentence).strip()


def is_conditional(sentence: str) -> bool:
    return bool(_IF.match(without_harmless(sentence)))


def _set_duration(plan: pb.EffectPlan, text: str) -> None:
    if (span := _FOR.search(text)) and 0 < (rounds := int(span[1]) * _ROUNDS[span[2]]) <= _MAX_ROUNDS:
        plan.duration.rounds = rounds
    elif until := _UNTIL.search(text):
        end = pb.UNTIL_END_OF_NEXT_TURN if until[3] else pb.UNTIL_END_OF_TURN
        plan.duration.until = pb.UNTIL_START_OF_TURN if until[1] == "start" else end
        plan.timed_by_source = until[2] not in _BEARER


class Consequences:
    """Takes sentences in lower case. The first of them may be the end of one, as in "or be knocked prone"."""

    def __init__(self, lines: Iterable[str], save: str = "", save_dc: int | None = None) -> None:
        self.damage = ""
        self.effects: list[pb.EffectPlan] = []
        repeated = False
        for index, line in enumerate(lines):
            line = without_harmless(line)
            stop = _IF.search(line)
            certain = line[: stop.start()] if stop else line
            if _REPEATS.search(certain) and _REPEATS_WHEN.search(certain):
                repeated = True
            if certain.startswith("after") and "succeeds automatically" in certain:
                for plan in self.effects:
                    _set_duration(plan, certain)
            elif about := _ABOUT.match(certain):
                self._go_on(next(filter(None, about.groups())), certain[about.end() :])
            elif index == 0 or _TARGET.match(certain) or ", and the target has" in certain:
                self._begin(line, certain)
            elif self.effects and _EACH_TURN.match(certain):
                self._recur(certain, self.effects[0])
        if repeated and save and self.effects:
            self._end_by_save(save, save_dc)

    def _give(self, text: str, parent: pb.EffectPlan | None = None) -> None:
        text = text.replace("it ignites", "it is burning").replace(" swallows the", " is swallowed")
        for given in _GIVEN.finditer(text):
            for name in re.findall(_CONDITIONS, given[1]):
                plan = pb.EffectPlan(name=name.capitalize())
                if f"starts {name}" in given[0]:
                    plan.recurring.damage = _BURNING
                if parent is not None and parent.HasField("duration"):
                    plan.duration.CopyFrom(parent.duration)
                    plan.timed_by_source = parent.timed_by_source
                elif name not in ("prone", "grappled"):
                    _set_duration(plan, text[given.end() :])
                if all(other.name != plan.name for other in self.effects):
                    self.effects.append(plan)

    def _recur(self, text: str, plan: pb.EffectPlan) -> None:
        when, verb = _EACH_TURN.search(text), re.search(r"\btakes ", text)
        if when and verb and (dealt := damage.stated(text, verb.end())):
            plan.recurring.damage = dealt
            # Damage on the source's turn comes after the bearer has had a turn, so it is put at that one's
            # end.
            plan.recurring.at_end = when[1] == "end" or when[2] not in _BEARER

    def _begin(self, line: str, certain: str) -> None:
        # Damage that is stated before an "if" may go on after it, as in "…, or 9 if…, plus 3".
        self.damage = self.damage or (damage.taken(certain) and damage.taken(line))
        # An "if" that follows a clause with no comma holds for that clause.
        if certain != line and not certain.endswith((", ", "and ")):
            certain = certain.rpartition(", and ")[0]
        self._give(certain)
        if self.effects:
            self._recur(certain, self.effects[0])

    def _go_on(self, stem: str, rest: str) -> None:
        stem = "burn" if stem == "douse" else stem
        if parent := next((plan for plan in self.effects if plan.name.lower().startswith(stem)), None):
            self._give(rest, parent)
            self._recur(rest, parent)

    def _end_by_save(self, save: str, save_dc: int | None) -> None:
        """One save ends them all, but each effect would roll its own. So the gravest stands for the
        others."""
        lasting = [plan for plan in self.effects if plan.name != "Prone"] or self.effects
        gravest = min(lasting, key=lambda plan: _GRAVITY.index(plan.name.lower()))
        for plan in lasting:
            if plan.HasField("recurring") and plan is not gravest:
                gravest.recurring.CopyFrom(plan.recurring)
        gravest.recurring.MergeFrom(pb.Recurring(save=save, save_dc=save_dc))
        self.effects = [plan for plan in self.effects if plan is gravest or plan not in lasting]
