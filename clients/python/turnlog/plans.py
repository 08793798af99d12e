"""Calls described as data, so that each is written once and run by both clients."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, overload
from uuid import uuid4

from google.protobuf.message import Message

from turnlog.v1.access_pb2 import GetCallerRequest

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Step(Generic[T]):
    """One RPC. After a failure it is sent again as it then stands, so `take` can move a cursor in it."""

    # The RPC is the one that this type is named after.
    request: Message
    # Gives what the caller gets from one response.
    take: Callable[[Any], Iterable[T]]
    # For an RPC that takes a stream: gives the requests, for each attempt anew.
    upload: Callable[[], Any] | None = None
    # False when sending it again would hand the caller something twice.
    repeatable: bool = True
    # A watch, which is resumed for as long as it takes.
    endless: bool = False
    # Its time grows with the log, so it gets no deadline.
    slow: bool = False

    @property
    def rpc(self) -> str:
        return type(self.request).__name__.removesuffix("Request")


def with_request_id(kind: type[Any], request_id: str, **fields: Any) -> Any:
    return kind(request_id=request_id or uuid4().hex, **fields)


def whole(response: Any) -> list[Any]:
    return [response]


def knock() -> Step[Any]:
    """Goes before a watch, which would wait for ever on a wrong address."""
    return Step(GetCallerRequest(), lambda response: ())


def pages(request: Any, field: str) -> Iterator[Step[Any]]:
    """Asks for page after page, and gives what each has in `field`."""

    def take(page: Any) -> Iterable[Any]:
        request.page_token = page.next_page_token
        return list(getattr(page, field))

    yield Step(request, take)
    while request.page_token:
        yield Step(request, take)


class Blocking(Protocol):
    def _one(self, step: Step[T]) -> T: ...

    def _many(self, steps: Iterable[Step[T]]) -> Iterator[T]: ...


class Awaiting(Protocol):
    async def _one(self, step: Step[T]) -> T: ...

    def _many(self, steps: Iterable[Step[T]]) -> AsyncIterator[T]: ...


def _bound(plan: Callable[..., Any], client: Any, runner: str) -> Any:
    if client is None:
        return plan
    run = getattr(client, runner)
    return wraps(plan)(lambda *args, **kwargs: run(plan(*args, **kwargs)))


class Call(Generic[P, T]):
    """Makes a plan a method that gives one result: at once on `Client`, when awaited on `AsyncClient`."""

    def __init__(self, plan: Callable[P, Step[T]]) -> None:
        self._plan = plan

    @overload
    def __get__(self, client: Awaiting, owner: object) -> Callable[P, Coroutine[Any, Any, T]]: ...

    @overload
    def __get__(self, client: Blocking, owner: object) -> Callable[P, T]: ...

    def __get__(self, client: object, owner: object) -> Any:
        return _bound(self._plan, client, "_one")


class Stream(Generic[P, T]):
    """Makes a plan a method to loop over: with `for` on `Client`, with `async for` on `AsyncClient`."""

    def __init__(self, plan: Callable[P, Iterable[Step[T]]]) -> None:
        self._plan = plan

    @overload
    def __get__(self, client: Awaiting, owner: object) -> Callable[P, AsyncIterator[T]]: ...

    @overload
    def __get__(self, client: Blocking, owner: object) -> Callable[P, Iterator[T]]: ...

    def __get__(self, client: object, owner: object) -> Any:
        return _bound(self._plan, client, "_many")
