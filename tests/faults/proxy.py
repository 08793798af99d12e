"""A loopback relay that cuts a connection just before or just after a chosen request."""

import asyncio
import contextlib

# Long enough for the other end to commit what it was sent.
_UNANSWERED_SECONDS = 0.2


class Proxy:
    def __init__(self, port):
        self.target = port
        self.cuts = 0
        self._armed = None
        self._relays = {}

    async def start(self):
        self._listener = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.port = self._listener.sockets[0].getsockname()[1]
        return self

    def cut(self, marker, *, after):
        """The next request that holds `marker` is dropped, or is delivered and loses its answer."""
        self._armed = marker, after

    async def _requests(self, reader, writer, answers):
        while chunk := await reader.read(2**16):
            if self._armed and self._armed[0] in chunk:
                (_, after), self._armed = self._armed, None
                self.cuts += 1
                answers.cancel()
                if after:
                    writer.write(chunk)
                    await asyncio.sleep(_UNANSWERED_SECONDS)
                return
            writer.write(chunk)
            await writer.drain()

    async def _answers(self, reader, writer):
        with contextlib.suppress(OSError):
            while chunk := await reader.read(2**16):
                writer.write(chunk)
                await writer.drain()
        writer.transport.abort()

    async def _relay(self, from_client, to_client):
        self._relays[asyncio.current_task()] = to_client
        with contextlib.suppress(OSError), contextlib.ExitStack() as ending:
            ending.callback(self._relays.pop, asyncio.current_task())
            ending.callback(to_client.transport.abort)
            if self.target:
                from_server, to_server = await asyncio.open_connection("127.0.0.1", self.target)
                answers = asyncio.create_task(self._answers(from_server, to_client))
                ending.callback(to_server.transport.abort)
                ending.callback(answers.cancel)
                await self._requests(from_client, to_server, answers)

    async def close(self):
        self._listener.close()
        for writer in self._relays.values():
            writer.transport.abort()
        await asyncio.gather(*self._relays)
