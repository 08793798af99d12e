"""All that deciding a request needs from the world outside the fight."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.effect_pb2 import Effect
from turnlog_service.dice.sources import DiceSource
from turnlog_service.encounter.limits import MAX_REVISION_BYTES
from turnlog_service.encounter.state import Caller, Combatant, Encounter, Result

if TYPE_CHECKING:
    from turnlog_service.encounter.rules import Rules


class Knowledge(Protocol):
    """What the caller may know of the fight that their request finds. `views/knowledge.py` says."""

    def sees_combatant(self, who: Combatant) -> bool: ...

    def sees_effect(self, effect: Effect) -> bool: ...

    def sees_result(self, result: Result) -> bool: ...


class Party(Struct, frozen=True):
    """What a campaign's fight takes as it starts."""

    campaign_revision: int = 0
    characters: Sequence[Entry] = ()
    # For the game master, such as that someone is in another fight too.
    remarks: Sequence[str] = ()


class RequestContext(Struct, frozen=True, kw_only=True):
    """Who asks and when, by which rules, and where new ids and faces come from."""

    rules: "Rules"
    caller: Caller
    knowledge: Knowledge
    time_ms: int
    new_id: Callable[[], str]
    dice: DiceSource
    # For an undo or a redo: the state at the revision that `undo.needs_past` names.
    past: Mapping[int, Encounter] = {}
    # For a campaign's fight, when the request may start it.
    party: Party | None = None
    # The bytes of events that the account has room for.
    room: int = MAX_REVISION_BYTES
