"""A verifier that follows docs/archive.md and the protos, and uses none of the service's code.

Of dice expressions it evaluates only the plain kind, such as 2d6+3. It works on events and views as JSON.
"""

import base64
import hmac
import io
import json
import re
from hashlib import sha256
from itertools import count
from zipfile import ZipFile

from google.protobuf.json_format import MessageToDict, ParseDict

from turnlog.v1.dice_pb2 import ROLL_SOURCE_ENTERED, ROLL_SOURCE_INHERITED, ROLL_SOURCE_SERVICE
from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import PublicRecord
from turnlog.v1.view_pb2 import View, ViewChange

OF_OWN_TURNS = {"next_combatant_ids", "next_round", "turn_began_ms"}
OWN_FIELDS = {"sides", "combatants", "slots", "active_slot_id", "active_combatant_ids", *OF_OWN_TURNS}
NEVER_PARTIAL = {"seed_committed", "seed_revealed", "entropy_added", "undone", "redone"}
NEVER_WITHHELD = NEVER_PARTIAL | {"encounter_created", "request_refused", "round_opened"}
MAPS = {"options", "traits", "declaration", "external_ids"}


def u32(number):
    return number.to_bytes(4, "big")


def check_of(previous, body):
    return sha256(previous.encode() + body).hexdigest()[:16]


def head_of(previous, revision, digests, record):
    if record is None:
        return sha256(previous + u32(revision) + b"".join(digests)).digest()
    return sha256(
        b"turnlog/2" + previous + u32(revision) + u32(len(digests)) + b"".join(digests) + record
    ).digest()


def words(seed, entropy, number):
    for index in count():
        block = hmac.digest(seed, entropy + u32(number) + u32(index), "sha256")
        yield from (int.from_bytes(block[at : at + 4], "big") for at in range(0, 32, 4))


def face(source, sides, fudge):
    word = next(word for word in source if word < 2**32 - 2**32 % sides)
    return word % sides + (-1 if fudge else 1)


def as_json(message):
    return MessageToDict(message, preserving_proto_field_name=True)


def contains(fuller, part):
    if isinstance(part, dict):
        return all(
            key in fuller and (fuller[key] == value if key in MAPS else contains(fuller[key], value))
            for key, value in part.items()
        )
    if isinstance(part, list):
        rest = iter(fuller)
        return all(any(contains(other, item) for other in rest) for item in part)
    return fuller == part


def is_copy_of(copy, event):
    kind = event.WhichOneof("kind")
    if copy.WhichOneof("kind"):
        allowed = kind not in NEVER_PARTIAL and all(
            getattr(copy.encounter_created, name) == getattr(event.encounter_created, name)
            for name in ("format_version", "parent", "campaign")
        )
    elif kind in ("configured", "fight_ended"):
        allowed = not event.round
    else:
        allowed = kind not in NEVER_WITHHELD or event.seed_revealed.secret
    return allowed and contains(as_json(event), as_json(copy))


def read(data):
    """The header, and each revision's lines."""
    check, lines = "", []
    for raw in filter(None, map(bytes.strip, data.split(b"\n"))):
        lines.append(json.loads(raw))
        check = check_of(check, raw.rpartition(b',"check":')[0] + b"}")
        assert lines[-1]["check"] == check
    revisions = [[]]
    for line in lines[1:]:
        revisions[-1].append(line)
        if "head" in line:
            revisions.append([])
    assert revisions.pop() == []
    return lines[0], revisions


def member(lines, name):
    return base64.b64decode(lines[-1][name]) if name in lines[-1] else None


def event_of(header, line, copies):
    """`copies` is None in a revision of format 1."""
    event, whole = ParseDict(line["event"], Event()), line["disclosure"] == "whole"
    kind, copy = event.WhichOneof("kind"), (copies or {}).get(event.sequence)
    assert (kind is None and "own_event" not in line) == (line["disclosure"] == "withheld")
    if whole:
        assert len(line["salt"]) == 32 and event == Event.FromString(base64.b64decode(line["bytes"]))
    else:
        assert header["audience"] != "game master" and kind not in NEVER_PARTIAL
    if copies is None:
        assert not event.format and kind not in ("request_refused", "command_passed_over")
        assert whole or kind != "encounter_created"
    elif whole:
        assert copy is None or (header["audience"] != "spectator" and is_copy_of(copy, event))
    else:
        assert copy == event and "open_roll" not in line
    if "own_event" not in line:
        return event
    own = ParseDict(line["own_event"], Event())
    assert header["audience"] == "player" and copies is not None and not whole
    assert own != event and own.round == event.round and is_copy_of(event, own)
    assert own.WhichOneof("kind") not in ("encounter_created", "configured", "fight_ended")
    assert kind != "rolled" or own.rolled.roll == event.rolled.roll
    return own


def digest_of(line):
    if line["disclosure"] != "whole":
        return bytes.fromhex(line["digest"])
    return sha256(bytes.fromhex(line["salt"]) + base64.b64decode(line["bytes"])).digest()


def chained_events(header, revisions):
    """Each event with its line, and whether its revision is of format 2."""
    head, sequence, bound = bytes(32), 0, False
    for revision, lines in enumerate(revisions, 1):
        record = member(lines, "public_record")
        assert header["turnlog_archive"] == 2 if record is not None else not bound
        bound, copies = record is not None, None
        if bound:
            copies = {copy.sequence: copy for copy in PublicRecord.FromString(record).redacted}
            assert all(0 < number - sequence <= len(lines) for number in copies)
        recorded = not bound and header["turnlog_archive"] == 2 and header["audience"] != "game master"
        assert ("view_change" in lines[-1]) == recorded
        assert "own_view" not in lines[-1] or header.get("combatant_ids")
        head = head_of(head, revision, list(map(digest_of, lines)), record)
        assert lines[-1]["head"] == head.hex()
        for line in lines:
            event, sequence = event_of(header, line, copies), sequence + 1
            kind = event.WhichOneof("kind")
            assert (event.sequence, event.revision) == (sequence, revision)
            assert (kind == "encounter_created") == (sequence == 1)
            assert kind not in ("undone", "redone", "request_refused") or line is lines[0]
            yield event, line, bound
    assert (header["revisions"], header["head"]) == (len(revisions), head.hex())


def spliced(ids, splice):
    return [*ids[: splice.start], *splice.ids, *ids[splice.start + splice.removed :]]


def changed(view, change):
    new = as_json(change.view)
    names = {View.DESCRIPTOR.fields_by_number[number].name for number in change.replaced}
    result = {k: v for k, v in view.items() if k not in names} | {k: v for k, v in new.items() if k in names}
    for name, splice in (("combatants", change.combatant_ids), ("slots", change.slot_ids)):
        items = {item["id"]: item for item in view.get(name, [])}
        ids = spliced(list(items), splice)
        for item in new.get(name, []):
            old = items[item["id"]] if name == "combatants" and "sheet" not in item else {}
            kept = {key: old[key] for key in ("sheet", "actions") if key in old}
            items[item["id"]] = item | kept
        result[name] = [items[key] for key in ids]
    for name in ("active_combatant_ids", "next_combatant_ids"):
        result[name] = spliced(view.get(name, []), getattr(change, name))
    places = {
        (slot.id, place.combatant_id): as_json(place) for slot in change.places for place in slot.places
    }
    result["slots"] = [
        slot
        | {"places": [places.get((slot["id"], place["combatant_id"]), place) for place in slot["places"]]}
        for slot in result["slots"]
    ]
    return {name: value for name, value in result.items() if value != []}


def views(data):
    """The view after each revision of a player's or spectator's archive of format 2."""
    public, (header, revisions) = {}, read(data)
    for lines in revisions:
        if (record := member(lines, "public_record")) is None:
            own = public = changed(public, ViewChange.FromString(member(lines, "view_change")))
        else:
            own = public = changed(public, PublicRecord.FromString(record).view_change)
        if (own_view := member(lines, "own_view")) is not None:
            own = changed(public, ViewChange.FromString(own_view))
            assert all(own.get(name) == public.get(name) for name in {*own, *public} - OWN_FIELDS)
            active = {own.get("active_slot_id")} - {public.get("active_slot_id")}
            slots = [
                {name: value for name, value in slot.items() if name != "status" or slot["id"] not in active}
                for slot in public.get("slots", [])
            ]
            combatants = [
                {
                    name: value
                    for name, value in who.items()
                    if name != "status" or who["id"] not in header["combatant_ids"]
                }
                for who in public.get("combatants", [])
            ]
            rest = {name: value for name, value in public.items() if name not in OF_OWN_TURNS}
            assert contains(
                {"slots": [], "combatants": [], **own}, rest | {"slots": slots, "combatants": combatants}
            )
        yield own


def verified_rolls(header, events):
    revealed = [bytes.fromhex(event.seed_revealed.seed) for event, _, _ in events if event.seed_revealed.seed]
    seeds = {sha256(seed).hexdigest(): seed for seed in revealed}
    in_force, counts, seen, entropy, verified, withheld = [None, None], [0, 0], set(), bytes(32), 0, 0

    def count_to(secret, number):
        nonlocal withheld
        may_lack = withheld if not secret else 0 if header["audience"] == "game master" else number
        assert 0 <= number - counts[secret] <= may_lack
        counts[secret], withheld = number, withheld if secret else 0

    for event, line, bound in events:
        kind, roll, open_roll = event.WhichOneof("kind"), event.rolled.roll, line.get("open_roll", 0)
        if kind == "seed_committed":
            assert event.seed_committed.commitment not in seen
            seen.add(event.seed_committed.commitment)
            in_force[event.seed_committed.secret] = event.seed_committed.commitment
        elif kind == "seed_revealed":
            shown = event.seed_revealed
            assert sha256(bytes.fromhex(shown.seed)).hexdigest() == in_force[shown.secret]
            count_to(shown.secret, shown.rolls)
            in_force[shown.secret] = None
        elif kind == "entropy_added":
            entropy = sha256(entropy + event.entropy_added.text.encode()).digest()
        elif open_roll or roll.source == ROLL_SOURCE_SERVICE:
            number = open_roll or roll.number
            assert in_force[roll.secret]
            count_to(roll.secret, number - 1)
            counts[roll.secret] = number
            if not open_roll and (seed := seeds.get(in_force[roll.secret])):
                source = words(seed, entropy, number)
                assert all(die.face == face(source, die.sides, die.fudge) for die in roll.dice)
                verified += line["disclosure"] == "whole" or (bound and "rolled" in line["event"])
        elif kind == "rolled":
            before_fork = event.revision <= events[0][0].encounter_created.parent.revision
            assert roll.source == ROLL_SOURCE_ENTERED or (
                roll.source == ROLL_SOURCE_INHERITED and before_fork
            )
            assert not roll.number
        elif kind is None:
            withheld += bound
        if plain := re.fullmatch(r"(\d+)d(\d+)([+-]\d+)?", roll.expression):
            assert [die.sides for die in roll.dice] == [int(plain[2])] * int(plain[1])
            assert roll.total == sum(die.face for die in roll.dice) + int(plain[3] or 0)
    return verified


def verify(data, kept_head=None):
    """How many rolls are proved to have the faces that their seed gives."""
    header, revisions = read(data)
    assert header["turnlog_archive"] in (1, 2) and header["wording"] > 0
    assert "combatant_ids" not in header or (header["turnlog_archive"], header["audience"]) == (2, "player")
    events = list(chained_events(header, revisions))
    assert kept_head is None or kept_head in [lines[-1]["head"] for lines in revisions]
    if any("own_view" in lines[-1] for lines in revisions):
        list(views(data))
    return verified_rolls(header, events)


def verify_campaign(data):
    """As `verify`, over all the logs of a campaign's archive."""
    with ZipFile(io.BytesIO(data)) as zipped:
        files = {name: zipped.read(name) for name in zipped.namelist() if name.endswith(".jsonl")}
        assert len(set(zipped.namelist())) == len(zipped.namelist())
    verified = sum(map(verify, files.values()))
    header, revisions = read(files.pop("campaign.jsonl"))
    assert revisions[0][0]["event"]["encounter_created"].get("campaign")
    fights = {}
    for event in (line["event"] for lines in revisions for line in lines):
        if fight := event.get("fight_reported", {}).get("fight"):
            fights[fight["encounter_id"]] = fight
            if fight["status"] == "FIGHT_STATUS_DELETED":
                del fights[fight["encounter_id"]]
        elif (imported := event.get("campaign_imported")) is not None:
            new_ids = imported.get("encounter_ids", {}) | imported.get("prepared_ids", {})
            assert len(set(new_ids.values())) == len(new_ids)
            fights = {new_ids[key]: fight for key, fight in fights.items()}
    assert files.keys() == {f"fight-{key}.jsonl" for key in fights}
    for key, fight in fights.items():
        own, revisions = read(files[f"fight-{key}.jsonl"])
        assert all(own.get(name) == header.get(name) for name in ("audience", "combatant_ids"))
        assert not revisions[0][0]["event"]["encounter_created"].get("campaign")
        assert dict(enumerate(revisions, 1))[fight["revision"]][-1]["head"] == fight["head"]
    return verified
