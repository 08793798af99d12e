"""What three systems remember after events of format 1, which did not record these outcomes.

Logs from that time are replayed with this, so it must never change. Later events record the outcome itself.
"""

from turnlog.v1.dnd5e_pb2 import DND5E_RULES_2024, Dnd5eMemory, Dnd5eOptions, Dnd5eTraits
from turnlog.v1.event_pb2 import Event
from turnlog.v1.greyhawk_pb2 import GreyhawkMemory, GreyhawkOptions
from turnlog.v1.savage_worlds_pb2 import SavageWorldsMemory
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Fight

_DECK = bytes(range(54))
_FIRST_JOKER = 52
_DRAW = "card "


def dnd5e_order_settled(fight: Fight) -> bytes:
    alert = any(typed(Dnd5eTraits, who.traits).alert for who in fight.standing())
    if not alert or typed(Dnd5eOptions, fight.options).rules != DND5E_RULES_2024:
        return fight.memory
    memory = Dnd5eMemory.FromString(fight.memory)
    memory.alert_round = fight.opened
    return memory.SerializeToString(deterministic=True)


def greyhawk_damaged(fight: Fight, event: Event) -> bytes:
    target_id = event.damaged.target_id
    own_turn = fight.active and target_id in fight.active.actor_ids
    if own_turn or not event.damaged.taken or not typed(GreyhawkOptions, fight.options).spell_disruption:
        return fight.memory
    return fight.memory + GreyhawkMemory(damaged_ids=[target_id]).SerializeToString()


def savage_worlds(fight: Fight, event: Event) -> bytes:
    memory = SavageWorldsMemory.FromString(fight.memory)
    dealt = bytes(sorted({card for hand in memory.hands.values() for card in hand.cards}))
    key, option_id, opening = event.rolled.key, event.choice_made.option.id, event.round_opened
    gone = memory.gone if len(memory.gone) < len(_DECK) else b"" if dealt == _DECK else dealt
    if key.startswith(_DRAW):
        holder, card = key.partition(":")[2], _DECK.translate(None, gone)[event.rolled.roll.total - 1]
        memory.unseen |= event.rolled.roll.secret
    elif option_id.startswith(_DRAW):
        number, _, holder = option_id.removeprefix(_DRAW).partition(":")
        card = int(number)
        memory.unseen |= all(who.hidden for who in fight.standing() if fight.roller(who) == holder)
    elif opening.round > 1 or opening.reset:
        joker = max(dealt, default=0) >= _FIRST_JOKER
        return (
            b"" if joker else SavageWorldsMemory(gone=memory.gone, unseen=memory.unseen).SerializeToString()
        )
    else:
        return fight.memory
    hand = memory.hands[holder]
    memory.gone = gone + bytes([card])
    hand.cards, hand.number = hand.cards + bytes([card]), hand.number or len(memory.hands)
    return memory.SerializeToString(deterministic=True)
