"""The turnlog client: `Client`, `AsyncClient`, the builders in `commands`, and the messages in `v1`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from turnlog.aio import AsyncClient
    from turnlog.client import Client
    from turnlog.errors import TurnlogError

__all__ = ["AsyncClient", "Client", "TurnlogError"]

_HOMES = {"AsyncClient": "aio", "Client": "client", "TurnlogError": "errors"}


def __getattr__(name: str) -> object:
    # Whoever wants only the messages in `turnlog.v1` should not wait for gRPC to load.
    if name not in _HOMES:
        raise AttributeError(f"module 'turnlog' has no attribute {name!r}")
    return getattr(import_module(f"turnlog.{_HOMES[name]}"), name)
