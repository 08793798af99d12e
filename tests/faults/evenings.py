"""A campaign that plays fight after fight through the faults, and notes how its party stands after each."""

from itertools import count
from uuid import uuid4

from tests.faults.clients import Sender
from turnlog.v1 import campaign_calls_pb2 as calls
from turnlog.v1 import encounter_pb2 as pb

_FULL = 1_000_000
# Far below a campaign's limit, however long the run is.
_FIGHTS_IN_A_CAMPAIGN = 100


def _hit_points(view):
    return view.combatants[0].vitals.hp


class Evenings(Sender):
    def __init__(self, nodes, tally, random, disk_has_room):
        super().__init__(nodes, tally)
        self._random, self._disk_has_room = random, disk_has_room
        # By campaign: the hit points that the acknowledged requests leave to its one character.
        self._left = {}
        # Each time they were looked at: where, what was due, and what was found.
        self.found = []

    async def _call(self, method, request):
        answer = await self.until_answered(self._random, method, request)
        assert not isinstance(answer, str), f"{method} got {answer}"
        return answer

    async def _submit(self, fight, *commands):
        request = pb.SubmitRequest(request_id=uuid4().hex, encounter_id=fight, commands=commands)
        return (await self._call("Submit", request)).view

    async def _look(self, campaign, where):
        # On a full disk a campaign is read without the wounds that cannot be stored yet.
        async with self._disk_has_room:
            answer = await self._call("GetCampaign", calls.GetCampaignRequest(campaign_id=campaign))
        self.found.append((where, self._left[campaign], _hit_points(answer.campaign.party)))

    async def _new_campaign(self):
        ida = {"id": "ida", "sheet": {"name": "Ida", "player_character": True, "max_hp": _FULL}}
        request = calls.CreateCampaignRequest(
            request_id=uuid4().hex, system_id="dnd5e", commands=[{"add_combatants": {"entries": [ida]}}]
        )
        campaign = (await self._call("CreateCampaign", request)).campaign.campaign_id
        self._left[campaign] = _FULL
        return campaign

    async def _fight(self, campaign):
        random = self._random
        request = pb.CreateEncounterRequest(request_id=uuid4().hex, campaign_id=campaign)
        fight = (await self._call("CreateEncounter", request)).view.encounter_id
        started = await self._submit(fight, {"start_fight": {}})
        self.found.append(("at a fight's start", self._left[campaign], _hit_points(started)))
        wound = random.randint(1, 99)
        await self._submit(fight, {"damage": {"target_ids": ["ida"], "amount": {"expression": str(wound)}}})
        ended = await self._submit(fight, {"end_fight": {}})
        self._left[campaign] -= wound
        if random.random() < 0.3:
            await self._look(campaign, "after an end")
            undone = await self._submit(fight, {"undo": {"revision": ended.undo_revision}})
            self._left[campaign] += wound
            await self._look(campaign, "after an end was undone")
            await self._submit(
                fight, random.choice([{"redo": {"revision": undone.redo_revision}}, {"end_fight": {}}])
            )
            self._left[campaign] -= wound
        self._tally["campaign fights ended"] += 1
        # Otherwise it is the next start that must find the wound.
        if random.random() < 0.5:
            await self._look(campaign, "after an end")

    async def play(self, done):
        for number in count():
            if done.is_set():
                return
            if number % _FIGHTS_IN_A_CAMPAIGN == 0:
                campaign = await self._new_campaign()
            await self._fight(campaign)

    async def look_back(self):
        for campaign in self._left:
            await self._look(campaign, "in the end")
