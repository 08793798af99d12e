"""The contract that every store fulfils."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from turnlog_service.refusal import Code, Refusal


class EncounterRow(NamedTuple):
    id: str
    system_id: str
    created_ms: int
    # Every seed of the encounter derives from it. It never leaves the server.
    master_seed: bytes


class RevisionRow(NamedTuple):
    encounter_id: str
    revision: int
    # The sender's id and request id, unique in the encounter, and a hash of the request.
    request_key: str
    request_digest: bytes
    # The revision that an undo or redo goes back to, else 0.
    restores: int
    head: bytes
    body: bytes
    checksum: int


class ParticipantRow(NamedTuple):
    token_hash: bytes
    id: str
    encounter_id: str
    name: str
    role: int
    combatant_ids: tuple[str, ...]
    revoked: bool
    request_digest: bytes


def participant_values(row: ParticipantRow) -> tuple[Any, ...]:
    """As its columns hold it."""
    return (*row[:5], json.dumps(row.combatant_ids), *row[6:])


def participant_from(values: Sequence[Any]) -> ParticipantRow:
    return ParticipantRow(*values)._replace(
        combatant_ids=tuple(json.loads(values[5])), revoked=bool(values[6])
    )


class Mark(NamedTuple):
    """Tells a node whether another has changed an encounter."""

    # How often a participant has been assigned combatants or revoked.
    access_changes: int
    head: bytes


# A revision as replay reads it: its number, head, body and checksum.
Link = tuple[int, bytes, bytes, int]


# Told how a write ended: None once it is synced, or else why it failed.
Outcome = Callable[[BaseException | None], None]


class Tally(Struct):
    """What this node has stored since it started."""

    revisions: int = 0
    commits: int = 0
    seconds: float = 0


class Conflict(Exception):
    """That encounter, revision or request key is stored already."""


def unavailable() -> Refusal:
    return Refusal(
        Code.UNAVAILABLE,
        "STORE_UNAVAILABLE",
        "The database did not confirm the request. Send it again with the same request id.",
    )


def damaged() -> Refusal:
    return Refusal(Code.DATA_LOSS, "LOG_DAMAGED", "The database is damaged here. Restore a backup.")


def batches(revisions: Iterable[RevisionRow]) -> Iterator[list[RevisionRow]]:
    """Cuts a long log into pieces that take a few milliseconds each to write."""
    batch, size = [], 0
    for row in revisions:
        batch.append(row)
        size += len(row.body)
        if len(batch) == 500 or size > 2**20:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Store(ABC):
    """A write is whole or absent, and returns once it is synced. A failure raises `unavailable()`."""

    # Whether other nodes write to it too.
    shared = False
    tally: Tally

    @abstractmethod
    async def create(self, encounter: EncounterRow, revisions: Iterable[RevisionRow]) -> None:
        """Stores an encounter with its first revisions. Raises `Conflict` if the id is taken."""

    @abstractmethod
    def append(self, row: RevisionRow, follows: bytes, then: Outcome) -> None:
        """Starts to store the next revision. It fails with `Conflict` if its number or request key is taken.

        A shared store also fails so unless the head before it is `follows`: a node's memory can outlive a
        deletion by another node, or a restore of the database.
        """

    @abstractmethod
    async def delete(self, encounter_id: str) -> None:
        """Removes an encounter with all that belongs to it."""

    @abstractmethod
    async def encounter(self, encounter_id: str) -> EncounterRow | None: ...

    @abstractmethod
    async def encounters(self, before: tuple[int, str] | None, limit: int) -> Sequence[EncounterRow]:
        """Newest first by (created_ms, id), starting below `before`."""

    @abstractmethod
    async def latest(self, encounter_id: str) -> int:
        """The last revision's number."""

    @abstractmethod
    async def read(self, encounter_id: str, after: int, limit: int) -> Sequence[Link]:
        """Of the next `limit` revisions after one, those that exist, in order."""

    @abstractmethod
    async def request(self, encounter_id: str, request_key: str) -> tuple[int, bytes] | None:
        """The revision that a request made, and the request's digest."""

    @abstractmethod
    async def restored(self, encounter_id: str, after: int, through: int) -> Sequence[int]:
        """The `restores` of the undos and redos in a range of revisions."""

    @abstractmethod
    async def snapshot(self, encounter_id: str, at_most: int) -> tuple[int, bytes] | None:
        """The newest snapshot up to a revision: its revision and its bytes."""

    @abstractmethod
    def keep_snapshot(self, encounter_id: str, revision: int, state: bytes) -> None:
        """Stores a snapshot in the background. It is only a cache, so a failure is ignored."""

    @abstractmethod
    async def participant(self, token_hash: bytes) -> ParticipantRow | None: ...

    @abstractmethod
    async def participants(self, encounter_id: str) -> Sequence[ParticipantRow]:
        """Oldest first."""

    @abstractmethod
    async def add_participant(self, row: ParticipantRow) -> None:
        """Raises `Conflict` if the token is known."""

    @abstractmethod
    async def assign(self, token_hash: bytes, combatant_ids: Sequence[str]) -> None: ...

    @abstractmethod
    async def revoke(self, token_hash: bytes) -> None: ...

    async def marks(self, encounter_ids: Collection[str]) -> Mapping[str, Mark]:
        """For a shared store: the marks of those encounters that exist."""
        raise NotImplementedError

    def follow(self, on_hint: Callable[[Iterable[str]], None]) -> None:
        """For a shared store: has `on_hint` told of encounters that other nodes change. Hints can be lost."""
        raise NotImplementedError

    @abstractmethod
    async def check(self) -> None:
        """Raises `unavailable()` while the store cannot take writes."""

    @abstractmethod
    async def back_up(self, path: Path) -> None:
        """Writes the store as it is at one moment to a new SQLite file. Writers do not wait for it."""

    @abstractmethod
    async def close(self) -> None:
        """Finishes the writes under way."""
