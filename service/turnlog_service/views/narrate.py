"""An event as a plain sentence. It is given the redacted event, so it can tell no secret."""

from collections.abc import Iterable
from typing import Any

from turnlog.v1 import command_pb2, dice_pb2
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.event_pb2 import Event
from turnlog_service.views.setup_sentences import (
    FIRST_FORMAT,
    SETTING_UP,
    NameOf,
    Names,
    Sentences,
    state_in_words,
)

_OUTCOMES = {
    command_pb2.OUTCOME_HIT: ": a hit",
    command_pb2.OUTCOME_CRITICAL_HIT: ": a critical hit",
    command_pb2.OUTCOME_MISS: ": a miss",
    command_pb2.OUTCOME_SUCCESS: ": a success",
    command_pb2.OUTCOME_FAILURE: ": a failure",
    command_pb2.OUTCOME_CRITICAL_MISS: ": a critical miss",
    command_pb2.OUTCOME_CRITICAL_SUCCESS: ": a critical success",
    command_pb2.OUTCOME_CRITICAL_FAILURE: ": a critical failure",
}
_VERBS = {
    command_pb2.OUTCOME_HIT: "hits",
    command_pb2.OUTCOME_CRITICAL_HIT: "critically hits",
    command_pb2.OUTCOME_MISS: "misses",
    command_pb2.OUTCOME_CRITICAL_MISS: "critically misses",
    command_pb2.OUTCOME_SUCCESS: "makes",
    command_pb2.OUTCOME_CRITICAL_SUCCESS: "critically makes",
    command_pb2.OUTCOME_FAILURE: "fails",
    command_pb2.OUTCOME_CRITICAL_FAILURE: "critically fails",
}
_STEPS = {
    ev.ATTEMPT_STEP_ROLL: "a roll",
    ev.ATTEMPT_STEP_OUTCOME: "the game master's word",
    ev.ATTEMPT_STEP_HIT_DAMAGE: "its damage",
    ev.ATTEMPT_STEP_SHARED_DAMAGE: "its damage",
    ev.ATTEMPT_STEP_HEALING: "its healing",
}
_EFFECT_ENDS = {
    ev.EFFECT_END_REMOVED: "is removed",
    ev.EFFECT_END_CONCENTRATION: "ends with the concentration",
    ev.EFFECT_END_SAVED: "is shaken off",
    ev.EFFECT_END_OVERRULED: "is taken back",
    ev.EFFECT_END_REPLACED: "begins anew",
}


def faces(roll: dice_pb2.Roll) -> str:
    """A roll's faces, with the dropped ones in brackets."""
    return ", ".join(f"({die.face})" if die.dropped else str(die.face) for die in roll.dice)


def _rolled(made: ev.Rolled, names: Names) -> str:
    roll = made.roll
    who = f"The side {made.side}" if made.side else names.all(made.combatant_ids) or names.sender
    marks = ["secret"] * roll.secret + ["entered by hand"] * (roll.source == dice_pb2.ROLL_SOURCE_ENTERED)
    verb = "roll" if len(made.combatant_ids) > 1 else "rolls"
    purpose = f" for {made.purpose}" if made.purpose else ""
    remark = f" ({', '.join(marks)})" if marks else ""
    modifiers = f" ({', '.join(made.modifiers)})" if made.modifiers else ""
    return (
        f"{'Override: ' * made.override}{who} {verb} {made.words or roll.expression}{modifiers}{purpose}: "
        f"[{faces(roll)}] = {roll.total}{remark}."
    )


def _damaged(hit: ev.Damaged, names: Names) -> str:
    amount = str(hit.taken) if hit.HasField("taken") else str(hit.amount or "")
    words = " ".join(filter(None, (amount, hit.damage_type, "damage")))
    before = f" of {hit.amount} dealt" if hit.HasField("taken") and hit.taken != hit.amount else ""
    if hit.parts:
        amounts = (part.taken if part.HasField("taken") else part.amount or "" for part in hit.parts)
        types = (
            f"{amount} {part.damage_type}".strip() for amount, part in zip(amounts, hit.parts, strict=True)
        )
        words += f" ({', '.join(types)})"
    source = names.by("from", hit.source_id)
    return f"{names.one(hit.target_id)} takes {words}{before}{source} ({state_in_words(hit.vitals)})."


def _healed(heal: ev.Healed, names: Names) -> str:
    amount = f"{heal.gained} " if heal.HasField("gained") else ""
    gain = f"gains {amount}temporary" if heal.temporary else f"regains {amount}".rstrip()
    source = names.by("from", heal.source_id)
    return f"{names.one(heal.target_id)} {gain} hit points{source} ({state_in_words(heal.vitals)})."


def _called(called: bool, names: Names) -> str:
    return f" (called by {names.sender})" if called else ""


def _action(action: ev.ActionRecorded, names: Names) -> str:
    kind = action.kind.replace("_", " ")
    what = f"{action.name} ({kind})" if action.name else kind
    targets = f" on {names.all(action.target_ids)}" if action.target_ids else ""
    verb = "reacts" if action.reaction else "acts"
    outcome = _OUTCOMES.get(action.outcome, "") + _called(action.called, names)
    return f"{names.one(action.actor_id)} {verb}: {what}{targets}{outcome}."


def _tried(attempt: ev.Attempt, names: Names) -> str:
    if attempt.save:
        return f"{attempt.save.replace('_', ' ')} save of {names.one(attempt.target_id)}"
    return f"attack{names.by('of', attempt.actor_id)} on {names.one(attempt.target_id)}"


def _judged(judged: ev.Judged, names: Names) -> str:
    attempt = judged.attempt
    rolled = attempt.roll_sequence and attempt.HasField("against")
    figures = [f"{attempt.total} against {attempt.against}"] if rolled else []
    against = f" ({', '.join([*figures, *attempt.modifiers])})" if figures or attempt.modifiers else ""
    against += _called(attempt.called, names)
    verb, target = _VERBS.get(attempt.outcome, "tries"), names.one(attempt.target_id)
    if attempt.save:
        what = (attempt.check or f"{attempt.save} save").replace("_", " ")
        return f"{target} {verb} the {what}{against}."
    return f"{names.one(attempt.actor_id)} {verb} {target}{against}."


def _overruled(change: ev.Overruled, names: Names) -> str:
    new, old = (
        _OUTCOMES.get(outcome, "").lstrip(": ") for outcome in (change.attempt.outcome, change.former)
    )
    reason, target = f" ({change.reason})" if change.reason else "", names.one(change.attempt.target_id)
    spell = f", and keeps {change.casting.name or 'the spell'}" if change.HasField("casting") else ""
    return (
        f"Override{reason}: the {_tried(change.attempt, names)} is {new}, not {old}. "
        f"Without the old outcome {target} is {state_in_words(change.vitals)}{spell}."
    )


def _effect_name(effect: Effect) -> str:
    return f"{effect.name} {effect.value}" if effect.value else effect.name


def _effect_changed(change: ev.EffectChanged, names: Names) -> str:
    effect, bearer = change.effect, names.one(change.effect.bearer_id)
    if effect.value:
        return f"{bearer} now has {_effect_name(effect)}."
    return (
        f"{effect.name} on {bearer} {'is stopped for a turn' if effect.stopped else 'is no longer stopped'}."
    )


def _effect_applied(applied: ev.EffectApplied, names: Names) -> str:
    effect, until = applied.effect, ""
    if effect.HasField("expiry"):
        expiry = effect.expiry
        turn = f"the turn of {names.one(expiry.combatant_id)} in " if expiry.combatant_id else ""
        until = f", until the {'start' if expiry.at_start else 'end'} of {turn}round {expiry.round}"
    return (
        f"{names.one(effect.bearer_id)} gains "
        f"{_effect_name(effect)}{names.by('from', effect.source_id)}{until}."
    )


def _order(slots: Iterable[Any], names: Names) -> str:
    return "; ".join(f"{s.label}: {names.all(p.combatant_id for p in s.places)}" for s in slots if s.places)


def _order_changed(change: ev.OrderChanged, names: Names) -> str:
    if change.overridden_ids:
        return f"Override: the game master moves {names.all(change.overridden_ids)} in the order."
    order = _order(change.slots, names)
    return f"The order gains {order}." if order else "The order is brought up to date."


def _turn_began(began: ev.TurnBegan, names: Names) -> str:
    actors = ", ".join(
        names.one(p.combatant_id) + (f" ({p.reason})" if p.reason else "") for p in began.places
    )
    return f"{began.label[:1].upper()}{began.label[1:]}: {actors}."


def _spell_lost(lost: ev.SpellLost, names: Names) -> str:
    what = lost.casting.name or ("a spell" if lost.casting.spell else "an action")
    return f"{names.one(lost.casting.combatant_id)} loses {what}{names.by('when struck by', lost.source_id)}."


def _seed(secret: bool) -> str:
    return "secret seed" if secret else "open seed"


_SENTENCES: Sentences = {
    **SETTING_UP,
    "round_opened": lambda p, n: f"Round {p.round} {'starts again' if p.reset else 'opens'}.",
    "declared": lambda p, n: (
        f"{'Override: ' * p.override}{n.one(p.combatant_id)} declares{': ' + p.summary if p.summary else ''}."
    ),
    "rolled": _rolled,
    "order_settled": lambda p, n: f"The order is {_order(p.slots, n) or 'found turn by turn'}.",
    "order_changed": _order_changed,
    "turn_began": _turn_began,
    "turn_ended": lambda p, n: (
        f"The turn of {n.all(p.combatant_ids)} {'is put off' if p.put_off else 'ends'}."
    ),
    "initiative_set": lambda p, n: (
        f"Override: the initiative roll of {n.all(p.combatant_ids)} counts as {p.total}."
    ),
    "slot_skipped": lambda p, n: f"The turn of {n.all(p.combatant_ids)} is skipped.",
    "turn_delayed": lambda p, n: f"The turn of {n.all(p.combatant_ids)} is delayed.",
    "delay_ended": lambda p, n: (
        f"The delayed turn of {n.all(p.combatant_ids)} {'is lost' if p.lost else 'is next'}."
    ),
    "choice_made": lambda p, n: f"{p.text} — {p.option.label}.",
    "ruled": lambda p, n: p.text,
    "moved_on": lambda p, n: (
        f"The game master moves on{' without ' + n.all(p.combatant_ids) if p.combatant_ids else ''}."
    ),
    "action_recorded": _action,
    "damaged": _damaged,
    "healed": _healed,
    "vitals_set": lambda p, n: f"{n.one(p.combatant_id)} is now {state_in_words(p.vitals)}.",
    "effect_applied": _effect_applied,
    "effect_changed": _effect_changed,
    "effect_resisted": lambda p, n: f"{n.one(p.effect.bearer_id)} is immune to {p.effect.name}.",
    "judged": _judged,
    "overruled": _overruled,
    # Play does not wait for a check.
    "attempt_paused": lambda p, n: (
        "" if p.attempt.check else f"{p.attempt.action.name} waits for {_STEPS[p.step]}."
    ),
    "attempt_resumed": lambda p, n: "" if p.check else "The wait is over.",
    "counter_set": lambda p, n: f"{n.one(p.combatant_id)} has {p.max - p.spent} of {p.max} left: {p.name}.",
    "effect_ended": lambda p, n: (
        f"{p.effect.name} on {n.one(p.effect.bearer_id)} {_EFFECT_ENDS.get(p.cause, 'runs out')}."
    ),
    "concentration_tested": lambda p, n: (
        f"{n.one(p.combatant_id)} must check concentration against DC {p.dc}."
    ),
    "concentration_settled": lambda p, n: (
        f"{n.one(p.combatant_id)} {'keeps' if p.held else 'loses'} concentration."
    ),
    "casting_began": lambda p, n: (
        f"{n.one(p.casting.combatant_id)} begins {p.casting.name}, due in round {p.casting.due_round}."
    ),
    "casting_completed": lambda p, n: f"{n.one(p.casting.combatant_id)} completes {p.casting.name}.",
    "spell_lost": _spell_lost,
    "fight_ended": lambda p, n: "The fight ends.",
    "note_added": lambda p, n: f"{n.sender} notes{'' if p.public else ' in private'}: {p.text}",
    "undone": lambda p, n: f"{n.sender} undoes revision {p.revision}.",
    "redone": lambda p, n: f"{n.sender} restores revision {p.revision}.",
    "seed_committed": lambda p, n: f"The service commits to a new {_seed(p.secret)}.",
    "seed_revealed": lambda p, n: f"The {_seed(p.secret)} is revealed.",
    "entropy_added": lambda p, n: f"{n.sender} adds entropy: {p.text}",
    "request_refused": lambda p, n: (
        f"A request of {n.sender} is refused, and any rolls made for it are void. {p.message}".rstrip()
    ),
    "command_passed_over": lambda p, n: f"Command {p.index + 1} of {n.sender} has no effect. {p.message}",
}
_FIRST_FORMAT_SENTENCES = {**_SENTENCES, **FIRST_FORMAT}


def narrate(event: Event, name_of: NameOf) -> str:
    """Empty for a withheld event, and for one that only keeps the books."""
    kind = event.WhichOneof("kind")
    sentences = _SENTENCES if event.format else _FIRST_FORMAT_SENTENCES
    return sentences[kind](getattr(event, kind), Names(name_of, event.sender.name)) if kind else ""
