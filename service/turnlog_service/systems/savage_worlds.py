"""Savage Worlds: a card each, every round. A draw rolls a die with a face for each card in the deck."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.savage_worlds_pb2 import SavageWorldsMemory, SavageWorldsTraits
from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter import awaited
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Ask, Placing, Question, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.systems import delaying
from turnlog_service.systems.ruling import rule

VALUES = (*map(str, range(2, 11)), "jack", "queen", "king", "ace")
SUITS = ("clubs", "diamonds", "hearts", "spades")
# Lowest first. A card is its index here.
CARDS = (*(f"{value} of {suit}" for value in VALUES for suit in SUITS), "black joker", "red joker")
JOKER = CARDS.index("black joker")
LOWEST_SIX = CARDS.index("6 of clubs")

_FULL_DECK = bytes(range(len(CARDS)))
_DRAW = "card "


def _memory(fight: Fight) -> SavageWorldsMemory:
    return SavageWorldsMemory.FromString(fight.memory)


def _reshuffled(memory: SavageWorldsMemory) -> bytes:
    """The cards that stay out when the deck runs out: this round's, unless that leaves none to deal."""
    dealt = bytes(sorted({card for hand in memory.hands.values() for card in hand.cards}))
    return b"" if dealt == _FULL_DECK else dealt


def _deck(memory: SavageWorldsMemory) -> bytes:
    """The cards that the next draw is from, lowest first."""
    return _FULL_DECK.translate(None, memory.gone) or _FULL_DECK.translate(None, _reshuffled(memory))


def _take(memory: SavageWorldsMemory, holder: str, card: int) -> None:
    memory.reshuffled = len(memory.gone) == len(CARDS)
    memory.gone = (_reshuffled(memory) if memory.reshuffled else memory.gone) + bytes([card])
    hand = memory.hands[holder]
    hand.cards, hand.number = hand.cards + bytes([card]), hand.number or len(memory.hands)


@lru_cache(maxsize=4096)
def _kept(cards: bytes, packed_traits: bytes) -> int | None:
    """The card that a hand acts on, or None while it is owed another."""
    traits = typed(SavageWorldsTraits, packed_traits)
    if len(cards) < (2 if traits.hesitant else 1 + traits.level_headed):
        return None
    best = max(cards)
    if traits.hesitant:
        return best if best >= JOKER else min(cards)
    return None if traits.quick and best < LOWEST_SIX else best


def _holders(fight: Fight, entrants: Iterable[Combatant]) -> Iterator[tuple[str, list[Combatant]]]:
    """Those who are dealt in, by the id of whoever holds their card. A group has its first member's edges."""
    groups: dict[str, list[Combatant]] = {}
    for who in entrants:
        if who.id in fight.delaying or fight.surprised(who):
            continue
        if (holder := fight.roller(who)) == who.id:
            yield holder, [who]
        else:
            groups.setdefault(holder, []).append(who)
    yield from groups.items()


def _announce(holder: str, ids: Sequence[str], table: Table, answer: object) -> None:
    fight, memory = table.fight, _memory(table.fight)
    if memory.reshuffled:
        rule(table, "The deck has run out, and its discards are reshuffled.")
    who = min((fight.combatants[key] for key in ids), key=lambda member: member.hidden)
    text = f"{who.name if holder == who.id else who.group} draws the {CARDS[memory.hands[holder].cards[-1]]}."
    rule(table, text, [who.id])


def _holds_joker(fight: Fight, who: Combatant) -> bool:
    hand = _memory(fight).hands.get(fight.roller(who))
    return hand is not None and max(hand.cards) >= JOKER


class SavageWorlds(System):
    id = "savage-worlds"
    name = "Savage Worlds"
    summary = (
        "Each round everyone is dealt a card, and acts from the ace down to the two. "
        "A joker acts at any time, and whoever is on Hold may step in later."
    )
    traits_type = SavageWorldsTraits
    action_kinds = ("attack", "power", "move", "other")
    reduces = frozenset({"round_opened", "rolled", "choice_made"})

    def reduce(self, fight: Fight, event: ev.Event) -> bytes:
        key, option_id, opening = event.rolled.key, event.choice_made.option.id, event.round_opened
        memory = _memory(fight)
        if key.startswith(_DRAW):
            _take(memory, key.partition(":")[2], _deck(memory)[event.rolled.roll.total - 1])
            memory.unseen |= event.rolled.roll.secret
        elif option_id.startswith(_DRAW):
            card, _, holder = option_id.removeprefix(_DRAW).partition(":")
            _take(memory, holder, int(card))
            memory.unseen |= all(who.hidden for who in fight.standing() if fight.roller(who) == holder)
        elif opening.round > 1 or opening.reset:
            joker = any(max(hand.cards) >= JOKER for hand in memory.hands.values())
            kept = SavageWorldsMemory(gone=memory.gone, unseen=memory.unseen)
            memory = SavageWorldsMemory(reshuffled=True) if joker else kept
        return memory.SerializeToString(deterministic=True)

    def joins_mid_round(self, fight: Fight) -> bool:
        return True

    def open_round(self, table: Table) -> None:
        delaying.drop_defeated(table)
        memory = _memory(table.fight)
        if memory.reshuffled and not memory.hands:
            rule(table, "A joker was dealt, so the deck is reshuffled.")

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[RollCall]:
        memory = _memory(fight)
        hands, dice = memory.hands, f"1d{len(_deck(memory))}"
        # This runs again after every draw, so it passes quickly over those who need no second card.
        unsure = (who for who in entrants if who.traits or who.group or who.id not in hands)
        for holder, members in _holders(fight, unsure):
            cards = hands[holder].cards if holder in hands else b""
            if _kept(cards, members[0].traits) is None:
                key, ids = f"{_DRAW}{len(cards) + 1}:{holder}", tuple([who.id for who in members])
                then = partial(_announce, holder, ids)
                # Beside the card that it gave, a face would tell which cards are missing from the deck.
                yield RollCall(key, dice, "a card", ids, open=True, then=then, sealed=memory.unseen)

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        hands = _memory(fight).hands
        seated = {slot.rank[1]: slot.rank for slot in fight.slots if len(slot.rank) == 2}
        for holder, members in _holders(fight, entrants):
            hand = hands[holder]
            card = _kept(hand.cards, members[0].traits)
            assert card is not None
            # The hand's number parts equal cards, which only a fight that needs a second deck has.
            rank = seated.get(hand.number, (-card, hand.number))
            reason = f"drew the {', the '.join(CARDS[drawn] for drawn in hand.cards)}"
            for who in members:
                yield Placing(rank, CARDS[-rank[0]], Place(who.id, reason))

    def asks(self, fight: Fight) -> Iterator[Ask]:
        yield from delaying.offers_to_delay(fight, "hold")
        yield from delaying.offers_to_step_in(fight)
        if draw := next(awaited.initiative_rolls(self, fight), None):
            holder, who = draw.key.partition(":")[2], fight.combatants[draw.combatant_ids[0]]
            deck = reversed(_deck(_memory(fight)))
            options = [Option(id=f"{_DRAW}{card}:{holder}", label=CARDS[card]) for card in deck]
            text = f"A card dealt at the table to {who.name if holder == who.id else who.group}"
            answer = partial(_announce, holder, draw.combatant_ids)
            yield Question(draw.key + ":dealt", text, (), options, answer, optional=True)

    def out_of_turn(self, fight: Fight, actor: Combatant, action: ev.ActionRecorded) -> bool:
        return actor.id in fight.delaying and fight.phase == PHASE_TURNS and _holds_joker(fight, actor)

    def after_action(self, table: Table, action: ev.ActionRecorded) -> None:
        if not action.reaction and action.actor_id in table.fight.delaying:
            # A joker has interrupted, and takes the rest of the turn next.
            delaying.step_in(table, action.actor_id)
