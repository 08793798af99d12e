"""The contract that every store fulfils."""

from abc import ABC, abstractmethod
from asyncio import Future
from collections.abc import Iterable, Sequence
from typing import NamedTuple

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


# A revision as replay reads it: its number, head, body and checksum.
Link = tuple[int, bytes, bytes, int]


class Conflict(Exception):
    """That encounter, revision or request key is stored already."""


def unavailable() -> Refusal:
    return Refusal(
        Code.UNAVAILABLE,
        "STORE_UNAVAILABLE",
        "The database did not confirm the request. Send it again with the same request id.",
    )


class Store(ABC):
    """A write is whole or absent, and returns once it is synced. A failure raises `unavailable()`."""

    # Whether other nodes write to it too.
    shared = False

    @abstractmethod
    async def create(self, encounter: EncounterRow, revisions: Iterable[RevisionRow]) -> None:
        """Stores an encounter with its first revisions. Raises `Conflict` if the id is taken."""

    @abstractmethod
    def append(self, row: RevisionRow) -> Future[None]:
        """Stores the next revision. Fails with `Conflict` if its number or request key is taken."""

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
        """The revisions after one, in order."""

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

    @abstractmethod
    async def close(self) -> None:
        """Finishes the writes under way."""
