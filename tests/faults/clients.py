"""The writers and watchers of one table. They retry as the API asks, and record what they see."""

import asyncio
import time
from itertools import count

import grpc

from tests.faults.cluster import OWNER, bearer
from tests.faults.record import Answer, Record, Sent
from tests.faults.table import PATIENCE, SECRET, note

REQUEST = "request-"
_RETRIED = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED"}


def _command(random, number):
    return random.choices(
        [
            {"roll_dice": {"dice": {"expression": "2d20+3"}, "combatant_id": "ida"}},
            {"roll_dice": {"dice": {"expression": "3d6", "secret": True}, "purpose": SECRET}},
            {"damage": {"target_ids": [random.choice(["ogre", SECRET])], "amount": {"expression": "1"}}},
            {"heal": {"target_ids": ["ogre", SECRET], "amount": {"expression": "4"}}},
            note(SECRET, public=False),
            {"add_entropy": {"text": f"entropy {number}"}},
            {"rotate_seed": {}},
        ],
        [20, 15, 20, 10, 30, 4, 1],
    )[0]


class Sender:
    """Calls any node that is up, and tries again as the API asks."""

    def __init__(self, nodes, tally):
        self._nodes, self._tally = nodes, tally

    async def _stub(self, random):
        while not (up := [node for node in self._nodes if node.up.is_set()]):
            await asyncio.sleep(0.02)
        node = random.choice(up)
        return node.proxied if random.random() < 0.15 else node.stub

    async def _attempt(self, call):
        """The answer, or the status code's name and its message."""
        try:
            return await call, ""
        except grpc.aio.AioRpcError as error:
            return error.code().name, error.details()
        except asyncio.CancelledError:
            # A closed channel cancels its calls in the same way as a caller does.
            if asyncio.current_task().cancelling():
                raise
            return "CANCELLED", ""

    async def until_answered(self, random, method, request):
        """The answer, or the name of the status code that refuses it for good."""
        async with asyncio.timeout(PATIENCE):
            while True:
                # Some deadlines pass while the request is on its way, being decided or being committed.
                deadline = random.uniform(0.001, 0.02) if random.random() < 0.03 else PATIENCE
                call = getattr(await self._stub(random), method)
                outcome, _ = await self._attempt(call(request, metadata=bearer(), timeout=deadline))
                if not isinstance(outcome, str) or outcome not in _RETRIED:
                    return outcome
                self._tally[f"retries after {outcome}"] += 1
                await asyncio.sleep(random.uniform(0, 0.05))


class Clients(Sender):
    def __init__(self, nodes, table, tally):
        super().__init__(nodes, tally)
        self._table = table
        self._latest = Answer(1, table.opening.head, table.opening.turn)
        self.record = Record(self._latest)
        self.stalled_until = 0

    async def _send(self, random, request):
        outcome = await self.until_answered(random, "Submit", request)
        return outcome if isinstance(outcome, str) else Answer(outcome.revision, outcome.head, outcome.turn)

    async def submit(self, random, name, commands, turn=None):
        request_id = f"{REQUEST}{name}"
        request = self._table.request(note(request_id), *commands, request_id=request_id)
        sent = self.record.sent[request_id] = Sent(len(request.commands), turn, self._latest.revision)
        sent.outcomes.append(await self._send(random, request))
        if sent.answers:
            self._latest = max(self._latest, sent.answers[0])
            self._tally["requests acknowledged"] += 1
            self._tally["commands acknowledged"] += sent.commands
        else:
            self._tally[f"requests refused as {sent.outcomes[0]}"] += 1
        return request, sent

    async def write(self, random, name, done):
        acknowledged = []
        for number in count():
            if done.is_set():
                return
            commands = [_command(random, number) for _ in range(random.randrange(4))]
            turn = self._latest.turn if random.random() < 0.25 else None
            if turn is not None:
                commands.append({"end_turn": {"turn": turn}})
            request, sent = await self.submit(random, f"{name}-{number}", commands, turn)
            acknowledged += [(request, sent)] * bool(sent.answers)
            if acknowledged and random.random() < 0.06:
                await self._repeat(random, *random.choice(acknowledged[-50:]))

    async def _repeat(self, random, request, sent):
        self._tally["repeats"] += 1
        if random.random() < 0.75:
            sent.outcomes.append(await self._send(random, request))
        else:
            altered = self._table.request(
                note(request.request_id), note("more"), request_id=request.request_id
            )
            sent.altered.append(await self._send(random, altered))

    async def look(self, random):
        """Reads the present state, which is where memory would run ahead of the log."""
        view, _ = await self._attempt(self._table.view(await self._stub(random)))
        if not isinstance(view, str):
            self.record.looks.append(view)

    async def _watch(self, random, token, open_stream, take):
        async def read(stream):
            async for message in stream:
                if token != OWNER:
                    self.record.outsiders_got.append(message.SerializeToString())
                await take(message)
            return "an end without an error"

        while True:
            outcome, details = await self._attempt(read(open_stream(await self._stub(random))))
            if token != OWNER:
                self.record.outsiders_got.append(details.encode())
            if outcome not in _RETRIED:
                self.record.broken_streams.append(f"a stream got {outcome}: {details}")
                return
            self._tally["streams resumed"] += 1
            await asyncio.sleep(random.uniform(0, 0.1))

    async def watch_events(self, random, name, token):
        seen = self.record.events[name]

        async def take(message):
            if message.HasField("revision"):
                seen.append((message.revision.revision, message.revision.head))
            if token != OWNER and (stall := self.stalled_until - time.monotonic()) > 0:
                await asyncio.sleep(stall)

        def resume(stub):
            return self._table.events(stub, *(seen[-1] if seen else (0, "")), token)

        await self._watch(random, token, resume, take)

    async def watch_views(self, random, token):
        async def take(message):
            if message.HasField("view"):
                self.record.views.append(message.view)

        await self._watch(random, token, lambda stub: self._table.views(stub, token), take)

    def caught_up(self):
        record = self.record
        last = [seen[-1][0] if seen else 0 for seen in record.events.values()]
        last.append(record.views[-1].revision if record.views else 0)
        return record.broken_streams or min(last) >= self._latest.revision
