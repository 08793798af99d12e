"""What the clients of one table saw, and what its log held in the end."""

import base64
import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from turnlog.v1.event_pb2 import Event


class Answer(NamedTuple):
    revision: int
    head: str
    turn: int


@dataclass
class Sent:
    """A request. Its first command is a note of its id, by which it is found in the log."""

    commands: int
    # The turn that it ends, if any.
    turn: int | None
    # The highest revision that was acknowledged to anyone before it was first sent.
    floor: int
    # One for the first time it was answered and one for each repeat: an `Answer`, or a status code's name.
    outcomes: list = field(default_factory=list)
    # The outcomes of sending its id with other commands.
    altered: list = field(default_factory=list)

    @property
    def answers(self):
        return [outcome for outcome in self.outcomes if isinstance(outcome, Answer)]


@dataclass
class Logged:
    head: str = ""
    events: list = field(default_factory=list)
    # Each event's salt and stored bytes.
    salted: list = field(default_factory=list)
    public_record: bytes = b""


@dataclass
class Record:
    opening: Answer
    sent: dict = field(default_factory=dict)
    # By watcher, across reconnections: each revision's number and head.
    events: dict = field(default_factory=lambda: defaultdict(list))
    # The views that the player was streamed, and those that the game master asked for.
    views: list = field(default_factory=list)
    looks: list = field(default_factory=list)
    # Refusals that ended a stream for good.
    broken_streams: list = field(default_factory=list)
    # Every message and error that reached the player or the spectator.
    outsiders_got: list = field(default_factory=list)
    # Of the campaign that was played beside it: where hit points were looked at, those due, and those found.
    party: list = field(default_factory=list)
    archive: bytes = b""
    spectator_archive: bytes = b""

    @cached_property
    def log(self):
        """By revision. It is read from the archive without the service's own reader."""
        log = defaultdict(Logged)
        for line in map(json.loads, self.archive.splitlines()[1:]):
            stored, logged = base64.b64decode(line["bytes"]), log[line["revision"]]
            logged.head = line.get("head", "")
            logged.public_record = base64.b64decode(line.get("public_record", ""))
            logged.events.append(Event.FromString(stored))
            logged.salted.append(bytes.fromhex(line["salt"]) + stored)
        return dict(log)

    @cached_property
    def stored(self):
        """By request id: the revisions that hold it."""
        stored = defaultdict(list)
        for revision, logged in self.log.items():
            if revision > 1:
                stored[logged.events[0].note_added.text].append(revision)
        return dict(stored)

    @cached_property
    def turn_after(self):
        answers = [self.opening, *(answer for sent in self.sent.values() for answer in sent.answers)]
        return {answer.revision: answer.turn for answer in answers}
