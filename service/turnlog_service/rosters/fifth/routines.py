"""The actions that a text names, as a multiattack or a legendary action does."""

import re
from collections.abc import Sequence

from turnlog.v1 import action_pb2 as pb
from turnlog_service.rosters.fifth.consequences import sentences
from turnlog_service.rosters.fifth.figures import wording

NUMBERS = {
    word: number
    for number, word in enumerate(
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1
    )
}
_COUNT = re.compile(rf"\b({'|'.join(NUMBERS)}|[0-9]{{1,2}}) ")
_MAKES = re.compile(r"\b(?:makes?|attacks(?= (?:twice|three|with))) ")
_OTHER_ROUTINE = re.compile(
    rf"\bor (?:it |he |she )?(?:can |makes |uses |casts |{_COUNT.pattern})|, each of which"
)
_USES = re.compile(r"\buses (?:its |his |her )?")
_MAX_SENTENCE = 400


def _stem(text: str) -> str:
    """With spaces around it, and without plurals or brackets."""
    words = re.findall(r"[^\W_]+", re.sub(r"\([^()]*\)", "", text.lower()))
    return f" {' '.join(word.removesuffix('s').removesuffix('e') for word in words)} "


class Names:
    """Finds actions by the words that a text uses for them."""

    def __init__(self, actions: Sequence[pb.Action]) -> None:
        self._stems = [(_stem(action.name), action) for action in actions]
        self.attacks = [action for action in actions if action.attack]

    def _attack_in(self, text: str) -> pb.Action | None:
        """The first that is named. Failing that, "sword" stands for a long sword or a flame sword."""
        words = _stem(text)
        stems = [(stem, action) for stem, action in self._stems if action.attack and stem.strip()]
        named = [
            (words.find(stem), -len(stem), index) for index, (stem, _) in enumerate(stems) if stem in words
        ]
        if named:
            return stems[min(named)[2]][1]
        endings = tuple(f"{word} " for word in words.split() if len(word) > 2 and word != "attack")
        return next((action for stem, action in stems if stem.endswith(endings)), None)

    def _unnamed(self, count: int, sentence: str) -> list[pb.Action]:
        """As in "two melee attacks"."""
        ranged = "ranged" in sentence and "melee" not in sentence
        fitting = [
            one for one in self.attacks if (one.category == pb.CATEGORY_RANGED) == ranged
        ] or self.attacks
        return fitting[:count] if "different" in sentence else fitting[:1] * count

    def routine(self, text: str, heads: int = 0) -> list[pb.Action]:
        """The attacks that a text says are made. Of several routines, the first."""
        sentence = next((s for s in sentences(wording(text))[:2] if _MAKES.search(s)), "")[:_MAX_SENTENCE]
        if not (makes := _MAKES.search(sentence)) or not re.search(r"attack|strike", sentence):
            return []
        sentence = re.sub(r"^an? |^(?=with )", "one ", sentence[makes.end() :]).replace("twice", "two")
        sentence = _OTHER_ROUTINE.split(sentence.replace("as many", str(heads)))[0]
        _, *pieces = _COUNT.split(sentence + " ")
        counts = [NUMBERS.get(word) or int(word) for word in pieces[::2]]
        named = [self._attack_in(piece.partition(" uses ")[0]) for piece in pieces[1::2]]
        if not counts:
            return []
        if "only one of which" in sentence and (limited := named[-1]):
            other = next((attack for attack in self.attacks if attack is not limited), limited)
            return [limited] + [other] * (counts[0] - 1)
        parts = [attack for count, attack in zip(counts, named, strict=True) if attack for _ in range(count)]
        if not parts and re.match(r"(?:melee |ranged |weapon ){0,2}attacks", pieces[1]):
            return self._unnamed(counts[0], sentence)
        return parts

    def used(self, text: str) -> pb.Action | None:
        """The action in "The lich uses its Paralyzing Touch"."""
        sentence = (sentences(wording(text).rpartition("response: ")[2]) or [""])[0]
        words = _stem(sentence[uses.end() :]) if (uses := _USES.search(sentence)) else ""
        return next((action for stem, action in self._stems if stem.strip() and words.startswith(stem)), None)
