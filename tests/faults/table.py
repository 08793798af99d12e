"""A fight under way, for the faults to interrupt."""

from uuid import uuid4

from tests.faults.cluster import OWNER, bearer
from turnlog.v1 import access_pb2, audit_pb2
from turnlog.v1 import encounter_pb2 as pb

# Everything that players must not learn has this in it.
SECRET = "TOP-SECRET"
PATIENCE = 120
_SHEETS = {
    "ida": {"name": "Ida", "player_character": True, "max_hp": 900},
    "bram": {"name": "Bram", "player_character": True, "max_hp": 900},
    "ogre": {"name": "Ogre", "max_hp": 900, "note": SECRET},
    SECRET: {"name": SECRET, "max_hp": 900, "visibility": "VISIBILITY_HIDDEN"},
}


def note(text, public=True):
    return {"add_note": {"text": text, "public": public}}


class Table:
    def __init__(self, view):
        self.id, self.opening = view.encounter_id, view

    @classmethod
    async def open(cls, stub):
        entries = [{"id": key, "sheet": sheet} for key, sheet in _SHEETS.items()]
        request = pb.CreateEncounterRequest(
            request_id=uuid4().hex,
            system_id="dnd5e",
            settings={"auto_roll": True},
            commands=[{"add_combatants": {"entries": entries}}, {"start_fight": {}}],
        )
        return cls((await stub.CreateEncounter(request, metadata=bearer(), timeout=PATIENCE)).view)

    def request(self, *commands, request_id=""):
        return pb.SubmitRequest(
            request_id=request_id or uuid4().hex, encounter_id=self.id, commands=commands, brief=True
        )

    def submit(self, stub, *commands, request_id="", token=OWNER):
        request = self.request(*commands, request_id=request_id)
        return stub.Submit(request, metadata=bearer(token), timeout=PATIENCE)

    async def view(self, stub):
        request = pb.GetEncounterRequest(encounter_id=self.id)
        return (await stub.GetEncounter(request, metadata=bearer(), timeout=PATIENCE)).view

    async def invite(self, stub, *combatant_ids, role=None):
        """By default a player's token, or with no combatants a spectator's."""
        role = role or (access_pb2.ROLE_PLAYER if combatant_ids else access_pb2.ROLE_SPECTATOR)
        request = access_pb2.InviteRequest(
            request_id=uuid4().hex, encounter_id=self.id, role=role, combatant_ids=combatant_ids
        )
        return (await stub.Invite(request, metadata=bearer(), timeout=PATIENCE)).token

    def events(self, stub, after=0, head="", token=OWNER):
        request = pb.WatchEventsRequest(encounter_id=self.id, after_revision=after, after_head=head)
        return stub.WatchEvents(request, metadata=bearer(token))

    def views(self, stub, token=OWNER):
        return stub.WatchTurnOrder(pb.WatchTurnOrderRequest(encounter_id=self.id), metadata=bearer(token))

    async def archive(self, stub, token=OWNER):
        parts = stub.ExportEncounter(
            audit_pb2.ExportEncounterRequest(encounter_id=self.id),
            metadata=bearer(token),
            timeout=5 * PATIENCE,
        )
        return b"".join([part.data async for part in parts])
