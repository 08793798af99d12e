"""The calls that read and write other programs' files, and the bestiary's."""

from collections.abc import Mapping, Sequence
from functools import partial

from turnlog.v1 import roster_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.view_pb2 import View
from turnlog_service import bestiary
from turnlog_service.pool import Cap
from turnlog_service.refusal import over_limit
from turnlog_service.rosters import read_roster, roll20
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.payers import own_row, payer_for
from turnlog_service.views.knowledge import SPECTATOR
from turnlog_service.wire import MAX_ANSWER_BYTES

MAX_PLAYERS_FILE_BYTES = 4 * 2**20
_USUAL_PAGE_SIZE = 20
_READING = Cap("Reading a roster", "Split the file, or save the roster alone as CSV.", seconds=20)
# A whole bestiary is a long job, which has more memory but waits for the account's other long ones.
_READING_A_LARGE_FILE = _READING._replace(seconds=120)


def _read(data: bytes, picks: Sequence[str], encoding: str) -> bytes:
    """A serialized `ReadRosterResponse`."""
    answer = read_roster(data, picks, encoding).SerializeToString()
    if len(answer) > MAX_ANSWER_BYTES:
        cause = "This file's combatants take over 4 MiB, which is more than an answer holds."
        raise over_limit(cause, "Pick some by name.", limit=MAX_ANSWER_BYTES)
    return answer


class RosterCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    async def read_roster(self, request: pb.ReadRosterRequest, grant: Grant) -> bytes:
        # A campaign's player keeps their own sheet, and may have it in a file.
        if not (grant.campaign_id and grant.caller.role == ROLE_PLAYER):
            grant.check_game_master()
        elif len(request.data) > MAX_PLAYERS_FILE_BYTES:
            cause = f"A player's file may have at most {MAX_PLAYERS_FILE_BYTES // 2**20} MiB."
            raise over_limit(cause, "Export only your own character.", limit=MAX_PLAYERS_FILE_BYTES)
        async with grant.reading():
            payer = payer_for(grant, await own_row(self._node, grant))
            work = partial(_read, request.data, request.picks[:], request.encoding)
            cap = _READING_A_LARGE_FILE if len(request.data) > MAX_PLAYERS_FILE_BYTES else _READING
            return await self._node.pool.run(payer, cap, work)

    async def _meant_for(
        self, request: pb.SearchBestiaryRequest, grant: Grant
    ) -> tuple[str, Mapping[str, Entry]]:
        """The edition that is played there, and the library that the caller may search."""
        fight = await self._node.current(grant, request.encounter_id) if request.encounter_id else None
        campaign = await self._node.campaign(grant, request.campaign_id) if request.campaign_id else None
        campaign = campaign or (await self._node.campaign_of(fight) if fight else None)
        place = fight or campaign
        played = place.rules.ruleset.edition(place.now.state.fight) if place else ""
        library = campaign.state.records.library if campaign and grant.reaches(campaign.row) else {}
        return played if played in bestiary.EDITIONS else bestiary.USUAL_EDITION, library

    async def search_bestiary(
        self, request: pb.SearchBestiaryRequest, grant: Grant
    ) -> pb.SearchBestiaryResponse:
        grant.check_game_master()
        played, library = await self._meant_for(request, grant)
        edition, most = request.edition or played, request.page_size or _USUAL_PAGE_SIZE

        def search() -> pb.SearchBestiaryResponse:
            found, room = pb.SearchBestiaryResponse(edition=edition), MAX_ANSWER_BYTES
            for entry in bestiary.search(request.query, edition, most, library.values()):
                # Its name may be given twice, and each field has a few bytes in front.
                if (room := room - entry.ByteSize() - len(entry.sheet.name.encode()) - 8) < 0:
                    break
                found.entries.append(entry)
                if entry.sheet.name.casefold() in library:
                    found.library_names.append(entry.sheet.name)
            found.credit = bestiary.credit(edition)
            return found

        return await self._node.lane(grant.scope).run(search)

    async def get_roll20_turn_order(
        self, request: pb.GetRoll20TurnOrderRequest, grant: Grant
    ) -> pb.GetRoll20TurnOrderResponse:
        encounter = await self._node.current(grant, request.encounter_id)
        view = await encounter.view(grant.caller if request.with_secrets else SPECTATOR, encounter.now)
        turnorder = await encounter.lane.run(lambda: roll20.turnorder(View.FromString(view)))
        return pb.GetRoll20TurnOrderResponse(turnorder=turnorder)
