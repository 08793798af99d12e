"""A piece of someone else's JSON, in which any value may be missing or of another type."""

import math

from turnlog_service.encounter import limits
from turnlog_service.rosters.notations import whole_number


class Record:
    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __getitem__(self, path: str) -> "Record":
        value = self.value
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return Record(value)

    def __bool__(self) -> bool:
        """False when nothing is given. Zero is something."""
        return self.value not in (None, "", [], {})

    def has(self, *keys: str) -> bool:
        return isinstance(self.value, dict) and all(key in self.value for key in keys)

    @property
    def items(self) -> list["Record"]:
        return [Record(item) for item in self.value] if isinstance(self.value, list) else []

    @property
    def fields(self) -> dict[str, "Record"]:
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        return {str(key): Record(value) for key, value in pairs}

    @property
    def texts(self) -> list[str]:
        items = map(Record, self.value) if isinstance(self.value, list) else ()
        return [item.text for item in items if item.text]

    @property
    def text(self) -> str:
        return str(self.value).strip() if type(self.value) in (str, int, float) else ""

    @property
    def true(self) -> bool:
        return self.value is True

    @property
    def real(self) -> float | None:
        try:
            number = float(self.text)
        except ValueError:
            return None
        return number if abs(number) <= limits.MAX_NUMBER else None

    @property
    def number(self) -> int | None:
        real = self.real
        return whole_number(self.text) if real is None else math.floor(real)

    @property
    def listed(self) -> str:
        """A text, or a list of texts or of objects with a `name`, as one text."""
        return self.text or ", ".join(item.text or item["name"].text for item in self.items)


NOTHING = Record(None)
