"""A node in this process, for tests that must reach between two steps of a call."""

import asyncio

from tests.transport.wire import CAST, SERVICE, message
from turnlog.v1.encounter_pb2 import CreateEncounterResponse
from turnlog_service.log.database import unavailable
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.other_nodes import OtherNodes
from turnlog_service.transport.calls import calls


class Table:
    """One encounter, through the node's own handlers."""

    def __init__(self, store, **settings):
        self.node, self.store = Node(store, "owner", **settings), store
        self._handlers = {call.method.name: call.handler for call in calls(self.node)}

    async def __aenter__(self):
        self._following = self.store.shared and asyncio.create_task(OtherNodes(self.node).follow())
        self.owner = await self.node.access.authenticate("Bearer owner")
        self.id = await self.create()
        return self

    async def __aexit__(self, *error):
        if self._following:
            self._following.cancel()
        await self.node.close()

    def call(self, name, /, grant=None, **fields):
        if "encounter_id" in SERVICE.methods_by_name[name].input_type.fields_by_name:
            fields.setdefault("encounter_id", self.id)
        return self._handlers[name](message(name, **fields), grant or self.owner)

    async def create(self, system_id="chain"):
        """Gives a new encounter's id."""
        created = await self.call("CreateEncounter", system_id=system_id, commands=[CAST])
        return CreateEncounterResponse.FromString(created).view.encounter_id

    async def invite(self, role, *combatant_ids):
        invited = await self.call("Invite", role=f"ROLE_{role}", combatant_ids=combatant_ids)
        return await self.node.access.authenticate(f"Bearer {invited.token}")

    async def unload(self):
        """Drops the encounter from memory, as idleness would."""
        await self.node.live.pop(self.id).end(unavailable)
