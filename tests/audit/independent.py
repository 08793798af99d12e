"""A verifier that follows docs/archive.md and the protos, and uses none of the service's code.

Of dice expressions it evaluates only the plain kind, such as 2d6+3.
"""

import base64
import hmac
import json
import re
from hashlib import sha256
from itertools import count

from google.protobuf.json_format import ParseDict

from turnlog.v1.dice_pb2 import ROLL_SOURCE_ENTERED, ROLL_SOURCE_SERVICE
from turnlog.v1.event_pb2 import Event

NEVER_PARTIAL = {"encounter_created", "seed_committed", "seed_revealed", "entropy_added", "undone", "redone"}


def u32(number):
    return number.to_bytes(4, "big")


def check_of(previous, body):
    return sha256(previous.encode() + body).hexdigest()[:16]


def head_of(previous, revision, digests):
    return sha256(previous + u32(revision) + b"".join(digests)).digest()


def words(seed, entropy, number):
    for index in count():
        block = hmac.digest(seed, entropy + u32(number) + u32(index), "sha256")
        yield from (int.from_bytes(block[at : at + 4], "big") for at in range(0, 32, 4))


def face(source, sides, fudge):
    word = next(word for word in source if word < 2**32 - 2**32 % sides)
    return word % sides + (-1 if fudge else 1)


def checked_lines(data):
    check = ""
    for raw in filter(None, map(bytes.strip, data.split(b"\n"))):
        line = json.loads(raw)
        check = check_of(check, raw.rpartition(b',"check":')[0] + b"}")
        assert line["check"] == check
        yield line


def chained_events(header, lines):
    head, revision, digests = bytes(32), 1, []
    for sequence, line in enumerate(lines, 1):
        event = ParseDict(line["event"], Event())
        kind = event.WhichOneof("kind")
        if line["disclosure"] == "whole":
            salt, stored = bytes.fromhex(line["salt"]), base64.b64decode(line["bytes"])
            assert len(salt) == 16 and event == Event.FromString(stored)
            digests.append(sha256(salt + stored).digest())
        else:
            assert header["audience"] != "game master" and kind not in NEVER_PARTIAL
            assert (kind is None) == (line["disclosure"] == "withheld")
            digests.append(bytes.fromhex(line["digest"]))
        assert (event.sequence, event.revision) == (sequence, revision)
        assert (kind == "encounter_created") == (sequence == 1)
        if "head" in line:
            head, revision, digests = head_of(head, revision, digests), revision + 1, []
            assert line["head"] == head.hex()
        yield kind, event, line.get("open_roll", 0)
    assert (header["revisions"], header["head"], digests) == (revision - 1, head.hex(), [])


def verify(data):
    """The head, and how many rolls had their faces checked against a seed."""
    header, *lines = checked_lines(data)
    assert header["turnlog_archive"] == 1
    events = list(chained_events(header, lines))
    revealed = [
        bytes.fromhex(event.seed_revealed.seed) for kind, event, _ in events if kind == "seed_revealed"
    ]
    seeds = {sha256(seed).hexdigest(): seed for seed in revealed}
    in_force, counts, seen, entropy, verified = [None, None], [0, 0], set(), bytes(32), 0
    for kind, event, open_roll in events:
        roll = event.rolled.roll
        if kind == "seed_committed":
            assert event.seed_committed.commitment not in seen
            seen.add(event.seed_committed.commitment)
            in_force[event.seed_committed.secret] = event.seed_committed.commitment
        elif kind == "seed_revealed":
            shown = event.seed_revealed
            assert sha256(bytes.fromhex(shown.seed)).hexdigest() == in_force[shown.secret]
            assert shown.rolls == counts[shown.secret]
            in_force[shown.secret] = None
        elif kind == "entropy_added":
            entropy = sha256(entropy + event.entropy_added.text.encode()).digest()
        elif open_roll or roll.source == ROLL_SOURCE_SERVICE:
            number, gaps = open_roll or roll.number, roll.secret and header["audience"] != "game master"
            assert in_force[roll.secret]
            assert number > counts[roll.secret] if gaps else number == counts[roll.secret] + 1
            counts[roll.secret] = number
            if not open_roll and (seed := seeds.get(in_force[roll.secret])):
                source = words(seed, entropy, number)
                assert all(die.face == face(source, die.sides, die.fudge) for die in roll.dice)
                verified += 1
        elif kind == "rolled":
            forked_at = events[0][1].encounter_created.parent.revision
            assert not roll.number and (roll.source == ROLL_SOURCE_ENTERED or event.revision <= forked_at)
        if plain := re.fullmatch(r"(\d+)d(\d+)([+-]\d+)?", roll.expression):
            assert [die.sides for die in roll.dice] == [int(plain[2])] * int(plain[1])
            assert roll.total == sum(die.face for die in roll.dice) + int(plain[3] or 0)
    return header["head"], verified
