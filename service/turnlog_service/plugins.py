"""Loads the classes that are installed under an entry point, built-in or not."""

import logging
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import ClassVar, Protocol, TypeVar

_log = logging.getLogger(__name__)


class Identified(Protocol):
    id: ClassVar[str]


P = TypeVar("P", bound=Identified)


def load(group: str, base: type[P], check: Callable[[P], object]) -> dict[str, P]:
    """An instance of each, by id. One that is broken, or for which `check` raises, is reported and left
    out."""
    loaded: dict[str, P] = {}
    what = base.__name__.lower()
    # Built-in ones come first, so that no plug-in can take over their encounters.
    entries = sorted(
        entry_points(group=group), key=lambda e: (e.name, not e.value.startswith(f"{__package__}."))
    )
    for entry in entries:
        try:
            if entry.name in loaded:
                raise ValueError("that id is taken")
            if entry.name != entry.name.lower():
                raise ValueError(f"a {what}'s id must be in lower case")
            instance = entry.load()()
            if not isinstance(instance, base) or instance.id != entry.name:
                raise TypeError(f"{entry.value} must be a {base.__name__} whose id is {entry.name!r}")
            check(instance)
            loaded[entry.name] = instance
        except (Exception, SystemExit) as error:
            _log.warning("The plug-in %s for the %s %r is left out: %r", entry.value, what, entry.name, error)
    return loaded
