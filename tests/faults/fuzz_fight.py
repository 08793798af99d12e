"""The fight that a round of the fuzz run works on, its account and campaign, and tokens for each role."""

from contextlib import suppress
from typing import NamedTuple

from grpc.aio import AioRpcError

from tests.faults.account import Account, costly_actions
from tests.faults.cluster import OWNER
from tests.faults.fuzz_calls import status_of
from tests.faults.table import note
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN
from turnlog.v1.view_pb2 import PHASE_ENDED
from turnlog_service.systems import registry
from turnlog_service.testing import bot

SHAPES = ("small", "crowded", "heavy", "long")
# A member is a player of the campaign. "Many tables" are the game masters of the account's other fights.
ROLES = ("owner", "account", "many tables", "game master", "player", "member", "spectator", "stranger")
_OTHER_TABLES = 36
# With these, odds have something to work out, and a simulated fight is soon decided.
_ACTIONS = [
    {"name": "Maul", "attack_bonus": 5, "damage": "2d6+400"},
    {"name": "Blast", "attack_bonus": 2, "damage": "8d6[fire]+2d4[cold]"},
    {"name": "Flurry", "multiattack": ["Maul", "Maul"]},
]
# It is nearly as large as a player's may be.
_LARGE_SHEET = {
    "max_hp": 900,
    "actions": [*_ACTIONS, *({"name": f"Lore {number}", "text": "t" * 4_000} for number in range(14))],
}


class Seat(NamedTuple):
    token: str
    # The fight that its requests name.
    encounter_id: str


class Fight:
    """A crowded one has nearly 1,000 combatants and invitations. A heavy one has as many combatants, long
    sheets and many effects. A long one has large revisions behind it."""

    def __init__(self, host, spare_account_id, random, shape, system_id):
        self.host, self.spare_account_id, self._random, self.shape = host, spare_account_id, random, shape
        self._system = registry.require(system_id)
        self.samples = self._system.samples

    async def submit(self, *commands):
        await self.host.submit(self.id, *commands)

    def _entries(self):
        count, random = {"small": 8, "long": 20}.get(self.shape, 990), self._random
        for number in range(count):
            sheet = {"name": f"Fighter {number}", "max_hp": 900, "player_character": number % 2 == 0}
            if number % 2 and random.random() < 0.2:
                sheet["visibility"] = VISIBILITY_HIDDEN
            if random.random() < 0.5:
                sheet["concentration_bonus"] = 2
            if self.shape == "heavy":
                sheet |= {"name": f"{number:3} {'N' * 190}", "note": "n" * 1150}
            else:
                sheet |= {"armor_class": 11 + number % 8, "actions": _ACTIONS}
            if number == 0:
                sheet |= _LARGE_SHEET
            yield {"id": f"c{number}", "sheet": sheet}

    async def _open_campaign(self):
        """Gives its players' seats."""
        host, system_id = self.host, self._system.id
        hero = {"id": "hero", "sheet": {"name": "Hero", "player_character": True, **_LARGE_SHEET}}
        self.campaign_id = await host.campaign([hero], {"set_joining": {"open": True}}, system_id=system_id)
        self.spare_campaign_id = await host.campaign([hero], system_id=system_id)
        members = [await host.invite(self.campaign_id, "PLAYER", ["hero"]) for _ in range(9)]
        self.spare_member_id = members.pop().participant.id
        self.member_ids = [member.participant.id for member in members]
        self.campaign_archive = await host.archive(self.campaign_id)
        return [Seat(member.token, self.id) for member in members]

    async def _open_other_tables(self):
        """Gives a game master's seat at each. Their combatants have the ids of this fight's first two."""
        sheet, seats = {"max_hp": 900, "armor_class": 12}, []
        entries = [
            {
                "id": "c0",
                "sheet": sheet | {"name": "Ida", "player_character": True, "actions": costly_actions(10)},
            },
            {"id": "c1", "sheet": sheet | {"name": "Ogre", "actions": _ACTIONS}},
        ]
        for _ in range(_OTHER_TABLES):
            fight = await self.host.fight(entries, system_id=self._system.id)
            seats.append(Seat((await self.host.invite(fight, "GAME_MASTER")).token, fight))
        self.spare_fight_id = await self.host.fight(entries, system_id=self._system.id)
        return seats

    async def _guests(self, role, combatant_ids=()):
        return [Seat((await self._invite(role, combatant_ids)).token, self.id) for _ in range(8)]

    async def open(self):
        entries, settings = list(self._entries()), {"auto_roll": self._random.random() < 0.3}
        self.id = await self.host.fight(entries, system_id=self._system.id, settings=settings)
        ids, self.archive = [entry["id"] for entry in entries], await self.host.archive(self.id)
        self.played = ids[: self._random.choice((2, len(ids))) : 2]
        self.spare_participant_ids = [(await self._invite("PLAYER")).participant.id]
        self.seats = {
            "owner": [Seat(OWNER, self.id)],
            "account": [Seat(self.host.token, self.id)],
            "many tables": await self._open_other_tables(),
            "game master": await self._guests("GAME_MASTER"),
            "player": await self._guests("PLAYER", self.played),
            "member": await self._open_campaign(),
            "spectator": await self._guests("SPECTATOR"),
            "stranger": [Seat("tl_made_up", self.id)],
        }
        if self._random.random() < 0.5:
            await self.host.call("MoveEncounter", encounter_id=self.id, campaign_id=self.campaign_id)
        if self.shape == "heavy":
            held = {"name": "E" * 60, "concentration": True, "duration": {"rounds": 1}}
            await self.submit(
                *({"apply_effect": {"bearer_ids": [key], "source_id": key, **held}} for key in ids)
            )
        for _ in range(5 * (self.shape == "long")):
            await self.submit(*[{"heal": {"target_ids": ids, "amount": {"expression": "1"}}}] * 1_000)
            await self.submit(*[note("x" * 4_000)] * 480)
        for _ in range(900 * (self.shape == "crowded")):
            await self._invite("PLAYER", ids[:15])
        await self.look()
        for _ in range(self._random.randrange(5)):
            await self.move_along()

    def _invite(self, role, combatant_ids=()):
        return self.host.invite(self.id, role, combatant_ids)

    async def is_gone(self):
        """Whether the fight or the campaign has been deleted."""
        calls = (self.host.call("GetEncounter", encounter_id=key) for key in (self.id, self.campaign_id))
        return "NOT_FOUND" in [await status_of(call) for call in calls]

    async def move_along(self):
        """Answers what the fight is waiting for."""
        with suppress(AioRpcError):
            if self.view.phase == PHASE_ENDED or not self.view.combatants:
                await self.submit({"undo": {}})
            else:
                await self.submit(*bot.answer(self._system, self.view, self._random, "1d6")[:1_000])
        await self.look()

    async def look(self):
        self.view = view = (await self.host.call("GetEncounter", encounter_id=self.id)).view
        campaign = (await self.host.call("GetCampaign", campaign_id=self.campaign_id)).campaign
        self.combatant_ids = [who.id for who in view.combatants]
        self.visible_ids = [who.id for who in view.combatants if who.sheet.visibility != VISIBILITY_HIDDEN]
        self.prompt_ids = [prompt.id for prompt in view.prompts]
        self.known = {
            "option_id": [option.id for prompt in view.prompts[:3] for option in prompt.options],
            "effect_id": [effect.id for who in view.combatants for effect in who.effects],
            "before_slot_id": [slot.id for slot in view.slots],
        }
        self.join_code = campaign.join_code
        self.sign_in_code = (await Account(self.host.stub).call("CreateSignIn")).code
