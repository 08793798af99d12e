"""What the command remembers between runs, in the data folder."""

from pathlib import Path

import msgspec

from turnlog_service.files import replaced
from turnlog_service.refusal import not_now

_FILE = "cli.json"


class Joined(msgspec.Struct):
    server: str
    token: str
    tls: bool = False
    tls_ca: str = ""
    # The address of the server's page, if a link has told it.
    page: str = ""


class Membership(msgspec.Struct):
    """Kept for each campaign, since joining another must not lose a link that is shown only once."""

    campaign: str
    joined: Joined


class Memory(msgspec.Struct):
    joined: Joined | None = None
    # The current encounter's id and the current campaign's, by server and caller.
    encounters: dict[str, str] = {}
    campaigns: dict[str, str] = {}
    # The last account that was joined, to go back to after playing in someone else's campaign.
    account: Joined | None = None
    # By the campaign's id.
    memberships: dict[str, Membership] = {}


def recall(data: Path) -> Memory:
    try:
        return msgspec.json.decode((data / _FILE).read_bytes(), type=Memory)
    except FileNotFoundError:
        return Memory()
    except msgspec.DecodeError:
        raise not_now("BAD_MEMORY", f"{data / _FILE} is damaged.", "Delete it.") from None


def keep(data: Path, memory: Memory) -> None:
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replaced(data / _FILE, private=True) as file:
        file.write(msgspec.json.encode(memory))
