"""What the methods take where a message has a list of ids or names."""

from collections.abc import Sequence
from typing import TypeAlias

Several: TypeAlias = str | Sequence[str]


def several(given: Several) -> Sequence[str]:
    """Protobuf would take a lone string as a list of its letters."""
    return [given] if isinstance(given, str) else given
