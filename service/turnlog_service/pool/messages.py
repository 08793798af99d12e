"""What a worker and its server say to each other. Each message is a pickle, after its length."""

import pickle
from collections.abc import Awaitable, Callable
from functools import partial
from typing import IO, Any, NamedTuple, TypeVar, TypeVarTuple, cast
from weakref import WeakValueDictionary

from turnlog_service.refusal import Refusal

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_LENGTH_BYTES = 8
# What a worker exits with when it cannot have more memory. Python itself exits with 1 after any error.
LACKED_MEMORY = 77


class TooLong(Exception):
    """A message is longer than its reader takes."""


class Ask(NamedTuple):
    """A worker calls one of its job's callbacks."""

    key: int
    arguments: tuple[Any, ...]


class Done(NamedTuple):
    """The result of a job or of a callback."""

    result: Any


class Failed(NamedTuple):
    """An unforeseen error, without its text, which could hold a secret."""

    error: str
    stack: list[str]


class Pipes(NamedTuple):
    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, message: object) -> None:
        if isinstance(message, Refusal):
            # A subclass takes other arguments, and so cannot be unpickled.
            message = Refusal(message.code, message.reason, message.cause, message.way_out, **message.facts)
        data = pickle.dumps(message)
        self.outgoing.write(len(data).to_bytes(_LENGTH_BYTES))
        self.outgoing.write(data)
        self.outgoing.flush()

    def _read(self, size: int) -> bytes:
        if len(data := self.incoming.read(size)) < size:
            raise EOFError
        return data

    def receive(self, most_bytes: float = float("inf")) -> Any:
        if (size := int.from_bytes(self._read(_LENGTH_BYTES))) > most_bytes:
            raise TooLong
        return pickle.loads(self._read(size))


# Set in a worker alone.
to_server: Pipes
# In the server, by their keys. Each lasts as long as the job that holds it.
callbacks: "WeakValueDictionary[int, _Callback]" = WeakValueDictionary()


def _ask(key: int, *arguments: object) -> Any:
    to_server.send(Ask(key, arguments))  # noqa: F821
    answer = to_server.receive()  # noqa: F821
    if isinstance(answer, Refusal):
        raise answer
    return answer.result


class _Callback:
    def __init__(self, function: Callable[..., Awaitable[object]]) -> None:
        self.function = function
        callbacks[id(self)] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (_ask, id(self))


def callback(function: Callable[[*Arguments], Awaitable[T]]) -> Callable[[*Arguments], T]:
    """A function for a job's arguments. When the worker calls it, `function` runs on the server's loop.

    That is how a job reads and writes more than fits in a message. The worker is held meanwhile, so
    `function` must not wait for a client.
    """
    return cast(Callable[[*Arguments], T], _Callback(function))
