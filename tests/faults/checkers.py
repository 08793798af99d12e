"""One checker per guarantee. Each reads a table's record and yields what contradicts its guarantee."""

import hmac
import io
import struct
from collections import Counter
from hashlib import sha256
from itertools import count, pairwise

from tests.faults.table import SECRET
from turnlog.v1.turn_pb2 import PROMPT_KIND_TURN, SLOT_STATUS_ACTIVE
from turnlog_service.audit.verify import verify
from turnlog_service.refusal import Refusal


def durable(record):
    for request_id, sent in record.sent.items():
        for answer in sent.answers:
            if answer.revision not in record.stored.get(request_id, ()):
                yield f"{request_id} was acknowledged as revision {answer.revision}, and is not there"
    shown = [(one.revision, one.head) for one in (*record.views, *record.looks)]
    for revision, head in {*shown, *(one for seen in record.events.values() for one in seen)}:
        if revision not in record.log or record.log[revision].head != head:
            yield f"a revision {revision} was shown that the log does not hold"


def exactly_once(record):
    for request_id, revisions in record.stored.items():
        sent = record.sent.get(request_id)
        if len(revisions) > 1:
            yield f"{request_id} is stored as revisions {revisions}"
        if not (sent and sent.answers):
            yield f"{request_id} is stored, but was refused or never sent"
    for request_id, sent in record.sent.items():
        if len(set(sent.outcomes)) > 1:
            yield f"{request_id} got different answers: {sent.outcomes}"
        if set(sent.altered) - {"ALREADY_EXISTS"}:
            yield f"{request_id} with other commands got {sent.altered}"


def no_double_step(record):
    for request_id, sent in record.sent.items():
        outcome = sent.outcomes[0]
        if isinstance(outcome, str):
            if sent.turn is None or outcome != "ABORTED":
                yield f"{request_id} conflicts with nothing, and got {outcome}"
        elif sent.turn not in (None, record.turn_after.get(outcome.revision - 1)):
            yield f"{request_id} named turn {sent.turn}, and ended another"
    ended = Counter(sent.turn for sent in record.sent.values() if sent.turn is not None and sent.answers)
    yield from (f"turn {turn} was ended {times} times" for turn, times in ended.items() if times > 1)
    steps = sum(event.HasField("turn_ended") for logged in record.log.values() for event in logged.events)
    if steps != ended.total():
        yield f"{ended.total()} requests ended {steps} turns"


def ordered_streams(record):
    yield from record.broken_streams
    whole = list(range(1, len(record.log) + 1))
    if list(record.log) != whole:
        yield "the log has a gap"
    for watcher, seen in record.events.items():
        if [revision for revision, _ in seen] != whole:
            yield f"the {watcher} did not get each revision once and in order"
    for request_id, sent in record.sent.items():
        if sent.answers and sent.answers[0].revision <= sent.floor:
            yield f"{request_id} is stored before a revision that was acknowledged before it was sent"
    if any(later.revision < earlier.revision for earlier, later in pairwise(record.views)):
        yield "the turn order went back"
    if record.views[-1].revision != whole[-1]:
        yield "the turn order never reached the last revision"
    for view in record.views:
        active = [slot.id for slot in view.slots if slot.status == SLOT_STATUS_ACTIVE]
        prompted = {who for p in view.prompts if p.kind == PROMPT_KIND_TURN for who in p.combatant_ids}
        if (
            view.turn != record.turn_after.get(view.revision)
            or "".join(active) != view.active_slot_id
            or prompted != set(view.active_combatant_ids)
        ):
            yield f"order, turn and prompts disagree at revision {view.revision}"


def secrets_stay(record):
    if SECRET.encode() not in record.archive:
        yield "the fight had no secret to keep"
    # An archive holds these in base64, where a secret would not show.
    public_records = [logged.public_record for logged in record.log.values()]
    leaks = sum(
        SECRET.encode() in got for got in (*record.outsiders_got, record.spectator_archive, *public_records)
    )
    if leaks:
        yield f"{leaks} messages told a player or spectator a secret"


def tamper_evident(record):
    head = bytes(32)
    for revision, logged in record.log.items():
        digests = b"".join(sha256(salted).digest() for salted in logged.salted)
        numbers = struct.pack(">II", revision, len(logged.salted))
        head = sha256(b"turnlog/2" + head + numbers + digests + logged.public_record).digest()
        if head.hex() != logged.head:
            yield f"the chain breaks at revision {revision}"
            break
    for request_id, sent in record.sent.items():
        if any(a.revision in record.log and a.head != record.log[a.revision].head for a in sent.answers):
            yield f"{request_id} was answered with a head that is not the log's"
    for archive in (record.archive, record.spectator_archive):
        try:
            verify(io.BytesIO(archive), head.hex())
        except Refusal as refusal:
            yield refusal.message


def _faces(seed, entropy, roll):
    blocks = (hmac.digest(seed, entropy + struct.pack(">II", roll.number, n), "sha256") for n in count())
    words = (word for block in blocks for word in struct.unpack(">8I", block))
    return [1 + next(w for w in words if w < 2**32 - 2**32 % die.sides) % die.sides for die in roll.dice]


def checkable_dice(record):
    """Derives every face again from the revealed seeds, without the service's own code."""
    events = [event for logged in record.log.values() for event in logged.events]
    revealed = [bytes.fromhex(e.seed_revealed.seed) for e in events if e.HasField("seed_revealed")]
    seeds = {sha256(seed).hexdigest(): seed for seed in revealed}
    in_use, committed, numbers, entropy = {}, set(), Counter(), bytes(32)
    for event in events:
        kind, roll = event.WhichOneof("kind"), event.rolled.roll
        if kind == "seed_committed":
            if event.seed_committed.commitment in committed:
                yield f"a seed was committed to again at revision {event.revision}"
            committed.add(event.seed_committed.commitment)
            in_use[event.seed_committed.secret] = seeds.get(event.seed_committed.commitment)
        elif kind == "seed_revealed":
            in_use[event.seed_revealed.secret] = None
        elif kind == "entropy_added":
            entropy = sha256(entropy + event.entropy_added.text.encode()).digest()
        elif kind == "rolled" and roll.dice:
            numbers[roll.secret] += 1
            seed = in_use.get(roll.secret)
            if roll.number != numbers[roll.secret]:
                yield f"a roll was skipped or repeated at revision {event.revision}"
            if not seed or _faces(seed, entropy, roll) != [die.face for die in roll.dice]:
                yield f"a roll at revision {event.revision} is not from a committed, unrevealed seed"
    if not numbers:
        yield "the fight had no roll to check"


def wounds_count_once(record):
    for where, due, found in record.party:
        if found != due:
            yield f"a character had {found} hit points {where}, and not {due}"


CHECKERS = (
    durable,
    exactly_once,
    no_double_step,
    ordered_streams,
    secrets_stay,
    tamper_evident,
    checkable_dice,
    wounds_count_once,
)


def violations(records):
    """By checker, the first few. Empty when every guarantee held."""
    found = {check.__name__: [one for record in records for one in check(record)][:5] for check in CHECKERS}
    return {name: problems for name, problems in found.items() if problems}
