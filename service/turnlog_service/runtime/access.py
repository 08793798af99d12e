"""Who a token stands for, and what it is allowed."""

import asyncio
import base64
import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Callable, Container
from contextlib import AbstractAsyncContextManager, nullcontext
from itertools import count
from pathlib import Path
from weakref import WeakValueDictionary

from filelock import FileLock

from turnlog.v1 import access_pb2
from turnlog.v1.access_pb2 import ROLE_OWNER, ROLE_PLAYER, Role
from turnlog_service.encounter.state import Caller
from turnlog_service.log.access import ParticipantRow
from turnlog_service.log.store import Store
from turnlog_service.log.streams import CAMPAIGN, OWNER, StreamRow
from turnlog_service.refusal import Code, Refusal, denied, exhausted, invalid

OWNER_TOKEN_FILE = "owner-token"
WRITES_A_SECOND = 20
WRITE_BURST = 100

_OWNER = Caller(OWNER, "Game master", ROLE_OWNER)


def checked_token(token: str, place: str) -> str:
    if not re.fullmatch(r"[!-~]{20,500}", token := token.strip()):
        message = f"{place} must hold 20 to 500 ASCII characters and no space. Try: openssl rand -hex 32"
        raise invalid("BAD_OWNER_TOKEN", message)
    return token


def owner_token(folder: Path) -> str:
    """The token in the data folder, which the first start makes. Delete the file to get a new one."""
    path = folder / OWNER_TOKEN_FILE
    # Nodes on one machine may share the folder, and start together.
    with FileLock(f"{path}.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(f"tl_{secrets.token_urlsafe(32)}\n")
        return checked_token(path.read_text("utf-8-sig", "replace"), str(path))


def token_from(secret: bytes) -> str:
    return "tl_" + base64.urlsafe_b64encode(secret).decode().rstrip("=")


def token_hash(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def unauthenticated(reason: str, cause: str, way_out: str = "") -> Refusal:
    return Refusal(Code.UNAUTHENTICATED, reason, cause, way_out)


def _bad_token() -> Refusal:
    return unauthenticated(
        "BAD_TOKEN", "This token is unknown or revoked.", "Ask the game master for an invitation."
    )


class Grant:
    """A token in use. It is changed in place, so that its open streams follow."""

    __slots__ = (
        "__weakref__",
        "_allowance",
        "_counted",
        "_one_read",
        "account_id",
        "caller",
        "campaign_id",
        "confirming",
        "on_revoked",
        "one_write",
        "paying_account",
        "read",
        "revoked",
        "stream_id",
        "token",
        "watchers",
    )

    def __init__(self, token: str, caller: Caller, stream: StreamRow | None = None) -> None:
        self.token = token
        self.caller = caller
        # The encounter of a guest, or the campaign of a member. Only a token with neither has an account.
        self.stream_id = stream.id if stream else ""
        self.campaign_id = stream.id if stream and stream.kind == CAMPAIGN else ""
        self.account_id = "" if stream else caller.id
        self.paying_account = stream.account_id if stream else caller.id
        self.revoked = False
        self.on_revoked: set[Callable[[], None]] = set()
        self.watchers = 0
        # A guest's calls queue behind their own, so that a flood from one token delays the others little.
        self._one_read, self.one_write = asyncio.Lock(), asyncio.Lock()
        # The number of the read from the store that it rests on.
        self.read = 0
        self.confirming = asyncio.Lock()
        self._allowance = float(WRITE_BURST)
        self._counted = time.monotonic()

    def check_valid(self) -> None:
        if self.revoked:
            raise _bad_token()

    @property
    def scope(self) -> str:
        """What its background work is counted to."""
        return self.stream_id or self.account_id

    def reaches(self, row: StreamRow) -> bool:
        """Whoever does not reach a stream gets the same answer as for an unknown one."""
        if self.stream_id:
            return self.stream_id in (row.id, row.campaign_id)
        return self.account_id in (OWNER, row.account_id)

    def check_admitted(self) -> None:
        if not self.caller.role:
            raise denied("NOT_ADMITTED", "The game master has not let you in yet.", "Wait, or ask them.")

    def check_account(self) -> None:
        if not self.account_id:
            raise denied("OWNER_ONLY", "This needs the owner token, or that of a game master's account.")

    def check_host(self) -> None:
        """For what makes or removes fights: an account may, and so may a campaign's game master within it."""
        if not (self.campaign_id and self.caller.game_master):
            self.check_account()

    def check_owner(self) -> None:
        if self.caller.role != ROLE_OWNER:
            raise denied("OWNER_ONLY", "This needs the owner token, which is in the server's data folder.")

    def check_game_master(self) -> None:
        if not self.caller.game_master:
            raise denied("GAME_MASTER_ONLY", "Only the game master may do this.", "Ask them.")

    def reading(self) -> AbstractAsyncContextManager[object]:
        """Hold it for a read that takes time or memory."""
        return nullcontext() if self.caller.role == ROLE_OWNER else self._one_read

    def count_write(self) -> None:
        if self.caller.role != ROLE_PLAYER:
            return
        now = time.monotonic()
        self._allowance = min(WRITE_BURST, self._allowance + (now - self._counted) * WRITES_A_SECOND)
        self._counted = now
        if self._allowance < 1:
            cause = f"A player may write {WRITES_A_SECOND} times a second, in bursts of {WRITE_BURST}."
            raise exhausted("RATE_LIMITED", cause, "Slow down.", limit=WRITES_A_SECOND)
        self._allowance -= 1


def _caller(row: ParticipantRow) -> Caller:
    if row.role == ROLE_OWNER:
        return _OWNER
    return Caller(row.id, row.name, Role.ValueType(row.role), frozenset(row.combatant_ids))


ANONYMOUS = Grant("", Caller("", "", access_pb2.ROLE_UNSPECIFIED))


class Access:
    def __init__(self, store: Store, owner: str) -> None:
        self._store = store
        self._owner_token = owner
        # By token. A dict compares texts only once their keyed hashes match, so timing gives nothing away.
        self._grants = {owner: Grant(owner, _OWNER)}
        # Also those that only an open stream still holds, which a revocation must reach too.
        self._in_use: WeakValueDictionary[bytes, Grant] = WeakValueDictionary()
        self._reads = count(1)
        # Unknown tokens must not take all the connections to the store.
        self._looking_up = asyncio.Semaphore(2)

    def signed(self, text: str) -> bytes:
        """Only whoever has the owner token can make this."""
        return hmac.digest(self._owner_token.encode(), text.encode(), "sha256")

    def known(self, authorization: str) -> Grant:
        """Whose token this was when it was last checked, or else `ANONYMOUS`. It may have ended since."""
        return self._grants.get(authorization.partition(" ")[2].strip(), ANONYMOUS)

    async def authenticate(self, authorization: str) -> Grant:
        """Takes the value of the `authorization` header."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise unauthenticated(
                "NO_TOKEN", "This call needs a token.", "Send 'authorization: Bearer TOKEN'."
            )
        grant = self._grants.get(token)
        if grant is None:
            key = token_hash(token)
            async with self._looking_up:
                row = await self._store.access.by_token(key)
            # A device that signed in as the owner is signed out when the owner token is replaced.
            if (
                row is None
                or row.revoked
                or (row.role == ROLE_OWNER and row.request_digest != self.signed(row.id))
            ):
                raise _bad_token()
            stream = await self._store.directory.find(row.stream_id) if row.stream_id else None
            if row.stream_id and stream is None:
                raise _bad_token()
            grant = self._in_use.setdefault(key, Grant(token, _caller(row), stream))
            self._grants[token] = grant
            # This second read covers a revocation that passed during the first.
            await self.confirm(grant)
        elif self._store.shared:
            await self.confirm(grant)
        grant.check_valid()
        return grant

    def _update(self, key: bytes, grant: Grant, row: ParticipantRow | None, read: int) -> None:
        if row is None or row.revoked:
            grant.revoked = True
            for tell in grant.on_revoked:
                tell()
            self._grants.pop(grant.token, None)
            self._in_use.pop(key, None)
        # Answers can overtake each other.
        elif read > grant.read:
            grant.caller, grant.read = _caller(row), read

    async def confirm(self, grant: Grant) -> None:
        """Asks the store whether another node has changed or revoked a token. Those who wait share a read."""
        if grant.caller is not _OWNER:
            asked = next(self._reads)
            async with grant.confirming:
                if grant.read < asked and not grant.revoked:
                    key, read = token_hash(grant.token), next(self._reads)
                    self._update(key, grant, await self._store.access.by_token(key), read)

    async def refresh(self, stream_id: str) -> bool:
        """Brings a stream's tokens in use up to date with the store. The empty id stands for the accounts.

        Says whether any has ended.
        """
        in_use = {
            key: g for key, g in self._in_use.items() if g.stream_id == stream_id and g.caller is not _OWNER
        }
        if in_use:
            read = next(self._reads)
            rows = {row.token_hash: row for row in await self._store.access.by_tokens(in_use)}
            for key, grant in in_use.items():
                self._update(key, grant, rows.get(key), read)
        return any(grant.revoked for grant in in_use.values())

    def forget_all_but(self, stream_ids: Container[str]) -> None:
        self._grants = {
            token: grant
            for token, grant in self._grants.items()
            if not grant.stream_id or grant.stream_id in stream_ids
        }
