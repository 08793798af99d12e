"""What is stored beside a revision, in its commit, so that it can be found without reading the log."""

from collections.abc import Iterator, Mapping

from turnlog.v1.encounter_pb2 import EncounterSummary
from turnlog_service.campaign.fights import needs_report
from turnlog_service.campaign.members import caller_of
from turnlog_service.campaign.state import Campaign, CampaignRecords
from turnlog_service.encounter.state import Encounter, Fight
from turnlog_service.log import directory
from turnlog_service.log.access import ParticipantRow, member_statements
from turnlog_service.log.database import Statement
from turnlog_service.log.streams import OWNER, StreamRow
from turnlog_service.runtime.history import StateAt

# A log's size is stored, and its account's quota checked, each time that it has grown by this.
SIZE_STEP = 2**15
# What a revision takes beside its body: its request id, its hashes and its index entries.
_REVISION_BYTES = 300


def size_step(size: int, revision: int) -> int:
    """How many whole steps a log takes in the store, with so many bytes of events."""
    return (size + revision * _REVISION_BYTES) // SIZE_STEP


def summary(fight: Fight) -> bytes:
    """What the directory keeps of an encounter or a campaign."""
    kept = EncounterSummary(
        name=fight.name, phase=fight.phase, round=fight.round, ruleset_id=fight.ruleset_id
    )
    return kept.SerializeToString()


def _of_members(
    row: StreamRow, old: CampaignRecords, new: CampaignRecords, links: Mapping[str, bytes]
) -> Iterator[Statement]:
    for key, member in new.members.items():
        if member is not old.members.get(key):
            caller = caller_of(member)
            ids = tuple(sorted(caller.combatant_ids))
            yield from member_statements(
                ParticipantRow(
                    links.get(key, b""), key, row.id, caller.name, caller.role, ids, member.revoked, b""
                )
            )
            yield from directory.external_id_statements(
                row, key, {} if member.revoked else member.external_ids
            )


def statements(
    row: StreamRow,
    before: StateAt[Encounter],
    state: Encounter,
    size: int,
    links: Mapping[str, bytes] | None = None,
) -> list[Statement]:
    """For a log that goes from `before` to `state` and `size` bytes. `links` has the hash of each member's
    new token."""
    old, new = before.state.fight, state.fight
    found: list[Statement] = []
    if isinstance(state, Campaign):
        earlier = before.state.records if isinstance(before.state, Campaign) else CampaignRecords()
        if state.records.members is not earlier.members:
            found += _of_members(row, earlier, state.records, links or {})
        if state.records.opened not in (0, earlier.opened):
            found.append(directory.join_code_statement(row.id))
    if row.account_id != OWNER:
        step = size_step(size, state.revision)
        if not before.size or step != size_step(before.size, before.revision):
            # The rest of the step is charged ahead, since it is written without another look at the quota.
            found.append(directory.size_statement(row.id, (step + 1) * SIZE_STEP))
    if (old.name, old.phase, old.round) != (new.name, new.phase, new.round):
        found.append(directory.summary_statement(row.id, state.revision, summary(new)))
        if row.campaign_id and needs_report(old, new):
            found.append(directory.unreported_statement(row, state.revision))
    if old.external_ids is not new.external_ids and old.external_ids != new.external_ids:
        found += directory.external_id_statements(row, "", new.external_ids)
    return found
