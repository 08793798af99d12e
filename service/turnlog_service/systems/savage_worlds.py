"""Savage Worlds: a card each, every round. A draw rolls a die with a face for each card in the deck."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.savage_worlds_pb2 import SavageWorldsHand, SavageWorldsMemory, SavageWorldsTraits
from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Ask, Placing, Question, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import initiative_rolls
from turnlog_service.systems import delaying, first_format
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


def _out_of_deck(memory: SavageWorldsMemory) -> bytes:
    """When the deck has run out, only this round's cards stay out, unless that leaves none to deal."""
    if len(memory.gone) < len(CARDS):
        return memory.gone
    dealt = bytes(sorted({card for hand in memory.hands.values() if not hand.hidden for card in hand.cards}))
    return b"" if dealt == _FULL_DECK else dealt


def _deck(memory: SavageWorldsMemory, hidden: bool) -> bytes:
    """The cards that the next draw is from, lowest first.

    A card that went missing unseen would give its holder away. So the hidden draw last, and their cards stay
    in the deck for those in sight.
    """
    deck = _FULL_DECK.translate(None, _out_of_deck(memory))
    return (hidden and deck.translate(None, memory.drawn_unseen)) or deck


def _deal(holder: str, ids: Sequence[str], table: Table, card: int) -> None:
    fight, memory = table.fight, _memory(table.fight)
    who = min((fight.combatants[key] for key in ids), key=lambda member: member.hidden)
    held = memory.hands.get(holder, SavageWorldsHand(number=len(memory.hands) + 1))
    hand = SavageWorldsHand(cards=held.cards + bytes([card]), number=held.number, hidden=who.hidden)
    drawn = SavageWorldsMemory(hands={holder: hand})
    if who.hidden:
        drawn.drawn_unseen = bytes(sorted({*memory.drawn_unseen, card}))
    else:
        drawn.gone = _out_of_deck(memory) + bytes([card])
        if len(memory.gone) == len(CARDS):
            rule(table, "The deck has run out, and its discards are reshuffled.")
    text = f"{who.name if holder == who.id else who.group} draws the {CARDS[card]}."
    rule(table, text, [who.id], remember=drawn)


def _rolled(holder: str, ids: Sequence[str], deck: bytes, table: Table, face: int) -> None:
    _deal(holder, ids, table, deck[face - 1])


def _chosen(holder: str, ids: Sequence[str], table: Table, option_id: str) -> None:
    _deal(holder, ids, table, int(option_id.removeprefix(_DRAW).partition(":")[0]))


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
    unused_sheet_fields = ("initiative_bonus",)
    traits_type = SavageWorldsTraits
    action_kinds = ("attack", "power", "move", "other")
    ends_delay = ("shaken", "stunned")
    reduces = frozenset({"round_opened", "rolled", "choice_made"})

    def reduce(self, fight: Fight, event: ev.Event) -> bytes:
        return fight.memory if event.format else first_format.savage_worlds(fight, event)

    def joins_mid_round(self, fight: Fight) -> bool:
        return True

    def open_round(self, table: Table) -> None:
        memory = _memory(table.fight)
        delaying.drop_defeated(table)
        # Cards that were dealt before the fight started are round 1's.
        if table.fight.round == 1 and not any(event.round_opened.reset for event in table.events):
            return
        if any(max(hand.cards) >= JOKER for hand in memory.hands.values() if not hand.hidden):
            rule(table, "A joker was dealt, so the deck is reshuffled.", memory=SavageWorldsMemory())
        else:
            kept = SavageWorldsMemory(gone=memory.gone, unseen=memory.unseen)
            rule(table, "The cards are collected.", memory=kept, public=False)

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[RollCall]:
        memory = _memory(fight)
        hands = memory.hands
        in_sight: list[tuple[str, list[Combatant], bytes]] = []
        unseen: list[tuple[str, list[Combatant], bytes]] = []
        # This runs again after every draw, so it passes quickly over those who need no second card.
        unsure = (who for who in entrants if who.traits or who.group or who.id not in hands)
        for holder, members in _holders(fight, unsure):
            cards = hands[holder].cards if holder in hands else b""
            if _kept(cards, members[0].traits) is None:
                (unseen if all(who.hidden for who in members) else in_sight).append((holder, members, cards))
        for hidden, owed in ((False, in_sight), (True, unseen)):
            deck = _deck(memory, hidden)
            for holder, members, cards in owed:
                key, ids = f"{_DRAW}{len(cards) + 1}:{holder}", tuple([who.id for who in members])
                then = partial(_rolled, holder, ids, deck)
                call = RollCall(key, f"1d{len(deck)}", "a card", ids, open=True, then=then)
                words = f"a number from 1 to {len(deck)}"
                yield replace(call, sealed=memory.unseen, words=words, verb="draw")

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
        yield from delaying.offers_to_step_in(fight, may_interrupt=True)
        if draw := next(initiative_rolls(self, fight), None):
            holder, who = draw.key.partition(":")[2], fight.combatants[draw.combatant_ids[0]]
            deck = reversed(
                _deck(_memory(fight), all(fight.combatants[key].hidden for key in draw.combatant_ids))
            )
            options = [Option(id=f"{_DRAW}{card}:{holder}", label=CARDS[card]) for card in deck]
            text = f"A card dealt at the table to {who.name if holder == who.id else who.group}"
            answer = partial(_chosen, holder, draw.combatant_ids)
            yield Question(f"{draw.key}:dealt", text, (), options, answer, True, draw.combatant_ids)

    def out_of_turn(self, fight: Fight, actor: Combatant, action: ev.ActionRecorded) -> bool:
        return actor.id in fight.delaying and fight.phase == PHASE_TURNS and _holds_joker(fight, actor)

    def after_action(self, table: Table, action: ev.ActionRecorded) -> None:
        if not action.reaction and action.actor_id in table.fight.delaying:
            # A joker has interrupted, and takes the rest of the turn next.
            delaying.step_in(table, action.actor_id)
