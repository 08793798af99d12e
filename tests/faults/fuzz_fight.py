"""The fight that a round of the fuzz run works on, with a token for each role."""

from contextlib import suppress

from grpc.aio import AioRpcError

from tests.faults.cluster import OWNER, bearer
from tests.faults.table import PATIENCE, note
from tests.transport.wire import message
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN
from turnlog.v1.view_pb2 import PHASE_ENDED
from turnlog_service.systems import registry
from turnlog_service.testing import bot

SHAPES = ("small", "crowded", "heavy", "long")
ROLES = ("owner", "game master", "player", "spectator", "stranger")
# With these, odds have something to work out, and a simulated fight is soon decided.
_ACTIONS = [
    {"name": "Maul", "attack_bonus": 5, "damage": "2d6+400"},
    {"name": "Blast", "attack_bonus": 2, "damage": "8d6[fire]+2d4[cold]"},
    {"name": "Flurry", "multiattack": ["Maul", "Maul"]},
]


class Fight:
    """A crowded one has nearly 1,000 combatants and invitations. A heavy one has as many combatants, long
    sheets and many effects. A long one has large revisions behind it."""

    def __init__(self, stub, random, shape, system_id):
        self._stub, self._random, self.shape, self._system = stub, random, shape, registry.require(system_id)
        self.samples = self._system.samples

    def call(self, name, **fields):
        return getattr(self._stub, name)(message(name, **fields), metadata=bearer(), timeout=PATIENCE)

    async def submit(self, *commands):
        await self.call("Submit", encounter_id=self.id, commands=commands, brief=True)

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
            yield {"id": f"c{number}", "sheet": sheet}

    async def open(self):
        created = await self.call(
            "CreateEncounter",
            system_id=self._system.id,
            settings={"auto_roll": self._random.random() < 0.3},
            commands=[{"add_combatants": {"entries": self._entries()}}],
        )
        self.id, ids = created.view.encounter_id, [who.id for who in created.view.combatants]
        parts = self.call("ExportEncounter", encounter_id=self.id)
        self.archive = b"".join([part.data async for part in parts])
        self.played = ids[: self._random.choice((2, len(ids))) : 2]
        self.spare_participant_ids = [(await self._invite("PLAYER")).participant.id]
        self.tokens = {
            "owner": [OWNER],
            "stranger": ["tl_made_up"],
            "game master": [(await self._invite("GAME_MASTER")).token for _ in range(8)],
            "player": [(await self._invite("PLAYER", self.played)).token for _ in range(8)],
            "spectator": [(await self._invite("SPECTATOR")).token for _ in range(8)],
        }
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
        return self.call("Invite", encounter_id=self.id, role=f"ROLE_{role}", combatant_ids=combatant_ids)

    async def move_along(self):
        """Answers what the fight is waiting for."""
        with suppress(AioRpcError):
            if self.view.phase == PHASE_ENDED or not self.view.combatants:
                await self.submit({"undo": {}})
            else:
                await self.submit(*bot.answer(self._system, self.view, self._random, "1d6")[:1_000])
        await self.look()

    async def look(self):
        self.view = view = (await self.call("GetEncounter", encounter_id=self.id)).view
        self.combatant_ids = [who.id for who in view.combatants]
        self.visible_ids = [who.id for who in view.combatants if who.sheet.visibility != VISIBILITY_HIDDEN]
        self.prompt_ids = [prompt.id for prompt in view.prompts]
        self.known = {
            "option_id": [option.id for prompt in view.prompts[:3] for option in prompt.options],
            "effect_id": [effect.id for who in view.combatants for effect in who.effects],
            "before_slot_id": [slot.id for slot in view.slots],
            "code": [(await self.call("CreateSignIn")).code],
        }
