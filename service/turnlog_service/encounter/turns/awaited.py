"""What a fight is waiting for."""

import hashlib
from collections.abc import Iterator

from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_PARTY, PHASE_TURNS
from turnlog_service.encounter.rolls import attempt_prompts, overruling
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask, RollCall, System


def may_declare(system: System, fight: Fight, who: Combatant) -> bool:
    """Apart from effects that hold them."""
    return not (who.defeated or who.down or who.id in fight.castings) and system.declares(fight, who)


def too_late_to_declare(system: System, fight: Fight) -> bool:
    """Nobody declares with a die known. So whoever arrives or recovers after the first roll waits a round."""
    return bool(fight.round and fight.rolls and system.declares_first(fight) and fight.initiative_results())


def undeclared(system: System, fight: Fight) -> list[Combatant]:
    """Those whose declaration is awaited."""
    if fight.phase >= PHASE_TURNS or system.declaration_type is None:
        return []
    if too_late_to_declare(system, fight):
        return []
    done = fight.held().union(fight.declarations)
    return [
        who for key, who in fight.combatants.items() if key not in done and may_declare(system, fight, who)
    ]


def latecomers(system: System, fight: Fight) -> list[Combatant]:
    """Those who are to be placed in an order that is already settled."""
    if not fight.unseated or fight.phase != PHASE_TURNS or not system.joins_mid_round(fight):
        return []
    if all(fight.combatants[key].defeated for key in fight.unseated):
        return []
    return [who for who in fight.standing() if who.id in fight.unseated]


def initiative_rolls(system: System, fight: Fight) -> Iterator[RollCall]:
    if fight.phase >= PHASE_TURNS:
        entrants = latecomers(system, fight)
    elif fight.paused:
        # A save that is still owed may free someone to declare.
        entrants = []
    else:
        entrants = [] if system.declares_first(fight) and undeclared(system, fight) else fight.standing()
    if entrants:
        yield from (call for call in system.rolls_due(fight, entrants) if call.key not in fight.rolls)


def system_asks(system: System, fight: Fight) -> list[Ask]:
    """Between turns they wait for paused attempts, whose outcomes may change who can go next."""
    if fight.paused and not fight.active:
        return []
    return [ask for ask in system.asks(fight) if not (isinstance(ask, RollCall) and ask.key in fight.rolls)]


def ruleset_asks(rules: Rules, fight: Fight) -> Iterator[Ask]:
    for ask in rules.ruleset.asks(fight):
        if not (isinstance(ask, RollCall) and ask.key in fight.rolls):
            yield ask
    if fight.owed_checks:
        yield from attempt_prompts.owed_checks(rules.ruleset, fight)


def rules_asks(rules: Rules, fight: Fight) -> Iterator[Ask]:
    """Those of paused attempts and of the ruleset."""
    for pause in fight.paused:
        yield attempt_prompts.ask_of(rules.ruleset, fight, pause)
    yield from ruleset_asks(rules, fight)


def apart_from_attempts(rules: Rules, fight: Fight) -> Iterator[Ask]:
    yield from initiative_rolls(rules.system, fight)
    yield from system_asks(rules.system, fight)
    yield from ruleset_asks(rules, fight)


def asks(rules: Rules, fight: Fight) -> Iterator[Ask]:
    """Every roll and choice that is awaited or offered."""
    if fight.phase not in (PHASE_ENDED, PHASE_PARTY):
        yield from initiative_rolls(rules.system, fight)
        yield from system_asks(rules.system, fight)
        yield from rules_asks(rules, fight)
        yield from overruling.offers(rules, fight)


def prompt_id(fight: Fight, ask: Ask) -> str:
    """A roll's id lasts for the round, and a choice's for the turn or pause."""
    moment = fight.opened if isinstance(ask, RollCall) else fight.turn
    return hashlib.blake2s(f"{moment}:{ask.key}".encode(), digest_size=6).hexdigest()
