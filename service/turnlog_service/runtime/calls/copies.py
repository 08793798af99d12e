"""The call that makes an encounter from another."""

from functools import partial

from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import audit_pb2 as pb
from turnlog.v1.event_pb2 import EncounterCreated, Parent
from turnlog_service.audit.fork import as_set_up, survivors
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Encounter
from turnlog_service.refusal import invalid
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.calls.encounters import revision_at
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.copying import fork_log
from turnlog_service.runtime.creating import store_new
from turnlog_service.runtime.encounter import LiveEncounter, check_playable
from turnlog_service.runtime.history import StateAt
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.payers import payer_for
from turnlog_service.runtime.requests import RequestId, create_once
from turnlog_service.systems import registry
from turnlog_service.wire import as_field


async def _before_the_start(encounter: LiveEncounter, point: StateAt[Encounter]) -> StateAt[Encounter]:
    """The last revision before round 1 opened, or else the first of all."""
    low, high = 1, min([point.revision, *point.state.fight.round_revisions[:1]])
    if not point.state.fight.round:
        return point
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if (await encounter.at(middle)).state.fight.round else (middle, high)
    return await encounter.at(low)


class CopyCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    async def fork_encounter(self, request: pb.ForkEncounterRequest, grant: Grant) -> bytes:
        anew = request.survivors or request.copy
        (grant.check_host if anew else grant.check_account)()
        request_id = RequestId(grant.caller, request.request_id, request, within=grant.campaign_id)
        if not anew and (request.system_id or request.ruleset_id or request.HasField("options")):
            way_out = "Ask for the survivors to start under others."
            raise invalid("SURVIVORS_ONLY", "A fork keeps its system, ruleset and options.", way_out)
        await create_once(self._node.store, request_id, partial(self._fork, request, grant, request_id))
        fork = await self._node.current(grant, request_id.derived_id())
        start = 1 if anew else (fork.now.state.fight.parent or Parent()).revision
        return as_field(pb.ForkEncounterResponse.VIEW_FIELD_NUMBER, await fork.view_at(grant.caller, start))

    async def _fork(self, request: pb.ForkEncounterRequest, grant: Grant, request_id: RequestId) -> None:
        name, old = limits.name(request.name), await self._node.current(grant, request.encounter_id)
        if isinstance(old, LiveCampaign):
            raise invalid(
                "FIGHT_ONLY", "That is a campaign.", "Fork one of its fights, or export and import it."
            )
        point = await old.at(revision_at(old.now.state, request.revision or None, None))
        if request.copy:
            point = await _before_the_start(old, point)
        fight, parent = (
            point.state.fight,
            Parent(encounter_id=old.id, revision=point.revision, head=point.head.hex()),
        )
        if not (request.survivors or request.copy):
            check_playable(fight)
            await fork_log(self._node, payer_for(grant), request_id, old.row, parent, name)
            return
        system = registry.require(request.system_id or fight.system_id)
        same = system.id == fight.system_id
        options = (
            Struct.FromString(fight.options) if same and not request.HasField("options") else request.options
        )
        created = EncounterCreated(
            name=name or fight.name,
            system_id=system.id,
            options=options,
            ruleset_id=request.ruleset_id or fight.ruleset_id,
            settings=fight.settings,
            parent=parent,
        )
        if created.ruleset_id == fight.ruleset_id:
            created.ruleset_options.MergeFromString(fight.ruleset_options)
        commands = as_set_up(fight, keep_traits=same) if request.copy else survivors(fight, keep_traits=same)
        await store_new(self._node, grant, request_id, created, commands, await self._node.campaign_of(old))
