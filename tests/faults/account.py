"""Calls in the name of one account, or of the owner."""

from tests.faults.cluster import OWNER, bearer
from tests.faults.table import PATIENCE
from tests.transport.wire import message


def costly_actions(count=100):
    """Their odds take long to work out. No two are alike, so that no cache helps."""
    return [
        {"name": f"Blow {number}", "attack_bonus": 5, "damage": f"{100 + number}d20"}
        for number in range(count)
    ]


class Account:
    def __init__(self, stub, token=OWNER, account_id=""):
        self.stub, self.token, self.id = stub, token, account_id

    @classmethod
    async def create(cls, stub, **quota):
        created = await cls(stub).call("CreateAccount", name="Host", quota=quota)
        return cls(stub, created.token, created.account.id)

    def call(self, method, /, token=None, **fields):
        request = message(method, **fields)
        return getattr(self.stub, method)(request, metadata=bearer(token or self.token), timeout=PATIENCE)

    def submit(self, encounter_id, *commands, token=None):
        return self.call("Submit", token, encounter_id=encounter_id, commands=commands, brief=True)

    def invite(self, encounter_id, role, combatant_ids=(), name="Guest"):
        return self.call(
            "Invite", encounter_id=encounter_id, role=f"ROLE_{role}", combatant_ids=combatant_ids, name=name
        )

    async def fight(self, entries, *commands, system_id="dnd5e", **fields):
        """Creates one, and gives its id."""
        commands = [{"add_combatants": {"entries": entries}}, *commands]
        created = await self.call("CreateEncounter", system_id=system_id, commands=commands, **fields)
        return created.view.encounter_id

    async def campaign(self, entries, *commands, system_id="dnd5e"):
        """Creates one, and gives its id."""
        commands = [{"add_combatants": {"entries": entries}}, *commands]
        created = await self.call("CreateCampaign", name="Saga", system_id=system_id, commands=commands)
        return created.campaign.campaign_id

    async def archive(self, encounter_id):
        return b"".join([part.data async for part in self.call("ExportEncounter", encounter_id=encounter_id)])
