"""What a fifth-edition stat block has beyond hit points, armor class and initiative."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.rosters import notations, sheets
from turnlog_service.rosters.defence_lists import add_condition_immunities
from turnlog_service.rosters.fifth.features import Feature, Kind, add_features
from turnlog_service.rosters.fifth.figures import ABILITIES
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import NOTHING, Record

# The keys that most files have for the parts of a stat block.
USUAL_LISTS = {
    "actions": Kind.ACTION,
    "bonus_actions": Kind.ACTION,
    "reactions": Kind.REACTION,
    "legendary_actions": Kind.LEGENDARY,
}


def features_in(holder: Record, lists: Mapping[str, Kind]) -> Iterator[Feature]:
    """For files that keep a list of names and texts for each part of a stat block."""
    for key, kind in lists.items():
        for item in holder[key].items:
            yield Feature(kind, item["name"].text, item["desc"].text)


def proficiency_bonus(rank: str) -> int | None:
    """For a challenge rating or a level."""
    rating = notations.challenge_rating(rank)
    return (2 if "/" in rating else 2 + (max(int(rating), 1) - 1) // 4) if rating else None


def complete(
    reading: Reading,
    entry: Entry,
    *,
    scores: Sequence[Record],
    saves: Mapping[str, Record],
    challenge: str = "",
    size: str = "",
    condition_immunities: str = "",
    features: Iterable[Feature] = (),
    legendary_actions: int | None = None,
) -> None:
    """`scores` are in the order of `ABILITIES`, and `saves` has those that are stated, by the same names."""
    sheet = entry.sheet
    for ability, score in zip(ABILITIES, scores, strict=True):
        stated = saves.get(ability, NOTHING).number
        save = notations.modifier(score.number) if stated is None else stated
        sheets.set_stats(reading, sheet, **{f"{ability}_save": save})
        if ability == "constitution" and save is not None:
            sheet.concentration_bonus = save
    sheets.mark_ascending(reading, sheet)
    sheet.challenge_rating = notations.challenge_rating(challenge)
    sheets.set_trait(sheet, "size", notations.size(size))
    add_condition_immunities(sheet, condition_immunities)
    add_features(reading, entry, features, legendary_actions)
