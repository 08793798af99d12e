"""The calls that read and write other programs' files, and the bestiary's."""

from functools import partial

from turnlog.v1 import roster_pb2 as pb
from turnlog.v1.view_pb2 import View
from turnlog_service import bestiary
from turnlog_service.rosters import roll20
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.background import Lane
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.roster_reader import read_apart, read_here
from turnlog_service.views.knowledge import SPECTATOR

_USUAL_PAGE_SIZE = 20
# Starting a process takes longer than reading a file of this size.
_SMALL_FILE_BYTES = 2**18


class RosterCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        # One at a time, since a parsed file takes many times its size.
        self._large_files = Lane()

    async def read_roster(self, request: pb.ReadRosterRequest, grant: Grant) -> bytes:
        grant.check_game_master()
        if len(request.data) > _SMALL_FILE_BYTES:
            return await self._large_files.run(partial(read_apart, request))
        return await self._node.lane(f"rosters of {grant.scope}").run(partial(read_here, request))

    async def search_bestiary(
        self, request: pb.SearchBestiaryRequest, grant: Grant
    ) -> pb.SearchBestiaryResponse:
        grant.check_game_master()
        edition = bestiary.USUAL_EDITION
        if request.encounter_id:
            encounter = await self._node.current(grant, request.encounter_id)
            played = encounter.rules.ruleset.edition(encounter.now.state.fight)
            edition = played if played in bestiary.EDITIONS else edition
        edition = request.edition or edition
        search = partial(bestiary.search, request.query, edition, request.page_size or _USUAL_PAGE_SIZE)
        entries = await self._node.lane(grant.scope).run(search)
        return pb.SearchBestiaryResponse(entries=entries, edition=edition, credit=bestiary.credit(edition))

    async def get_roll20_turn_order(
        self, request: pb.GetRoll20TurnOrderRequest, grant: Grant
    ) -> pb.GetRoll20TurnOrderResponse:
        encounter = await self._node.current(grant, request.encounter_id)
        view = await encounter.view(grant.caller if request.with_secrets else SPECTATOR, encounter.now)
        turnorder = await encounter.lane.run(lambda: roll20.turnorder(View.FromString(view)))
        return pb.GetRoll20TurnOrderResponse(turnorder=turnorder)
