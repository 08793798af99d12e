"""A campaign's state. As with an encounter's, nothing is changed in place."""

from msgspec import Struct, field

from turnlog.v1.access_pb2 import Participant
from turnlog.v1.campaign_pb2 import Clash, FightListing
from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.encounter.state import Encounter


class FightRecord(Struct, frozen=True):
    """What the campaign has taken in of one fight. The fields are those of `FightReported`."""

    listing: FightListing
    known: bool = False
    taken_at: int = 0
    # Both by the character's id.
    counted: dict[str, Entry] = {}
    clashes: dict[str, Clash] = {}


class CampaignRecords(Struct, frozen=True):
    """All of a campaign but its party. No undo takes any of it back."""

    # By id, oldest first.
    members: dict[str, Participant] = {}
    fights: dict[str, FightRecord] = {}
    # By name, in lower case.
    library: dict[str, Entry] = {}
    absent: frozenset[str] = frozenset()
    # The sequence number of the event that opened it to newcomers, or 0 while it is closed.
    opened: int = 0
    # How many have asked to join since then.
    asked: int = 0


class Campaign(Encounter, frozen=True):
    """Its `fight` is the party."""

    records: CampaignRecords = field(default_factory=CampaignRecords)

    @classmethod
    def of(cls, party: Encounter, records: CampaignRecords) -> "Campaign":
        return cls(**{name: getattr(party, name) for name in Encounter.__struct_fields__}, records=records)
