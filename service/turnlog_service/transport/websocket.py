"""A streamed call on a WebSocket, which tunnels pass on at once and browsers do not ration.

The path names the method, as for Connect. The client sends its `Authorization` value as text, and then the
request. The server sends each response, and closes the socket when the call ends. Before that, a refusal
comes as text: a `Refused` in JSON.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import aclosing
from functools import lru_cache
from http import HTTPStatus
from typing import Any, cast

from google.protobuf.json_format import MessageToJson
from uvicorn.server import ServerState
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

from turnlog_service.runtime.calls.encounters import as_refused
from turnlog_service.runtime.watchers import OUTLET
from turnlog_service.transport.admission import SMALL_REQUEST_BYTES, Admission
from turnlog_service.transport.calls import Call, counted, parsed, serialized
from turnlog_service.transport.meter import FRAME_BYTES, Meter
from turnlog_service.transport.metrics import CALLS

# For the client to send its token and request, and later to answer the close.
_PATIENCE_SECONDS = 10


# An audience's watchers all get the same message.
@lru_cache(maxsize=1)
def _framed(message: bytes) -> bytes:
    return Frame(Opcode.BINARY, message).serialize(mask=False)


class SocketCall(asyncio.Protocol):
    """uvicorn hands it each connection that asks for a WebSocket. It is the `Outlet` of its call."""

    def __init__(
        self,
        calls: Mapping[str, Call],
        allows: Callable[[Request], bool],
        server_state: ServerState,
        app_state: Mapping[str, Meter],
        **unused: object,
    ) -> None:
        self._calls, self._allows, self._connections = calls, allows, cast(set[Any], server_state.connections)
        self._meter = app_state.get("meter")
        self._protocol = ServerProtocol(max_size=SMALL_REQUEST_BYTES)
        self._call: Call | None = None
        # The token and the request, as far as they have come.
        self._messages = [b""]
        self._task: asyncio.Task[None] | None = None
        self.full = False
        self._drained: asyncio.Future[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        # Messages go straight to the socket, since a change may go to thousands of them.
        self._socket = self._meter.socket if self._meter else self.transport
        self._connections.add(self)
        self._deadline = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self.transport.abort)

    def connection_lost(self, error: Exception | None) -> None:
        self._connections.discard(self)
        self._deadline.cancel()
        if self._task:
            self._task.cancel()

    def pause_writing(self) -> None:
        self.full = True
        # Or else a client that never reads could pile up answers to its pings.
        self.transport.pause_reading()

    def resume_writing(self) -> None:
        self.full = False
        self.transport.resume_reading()
        if self._drained and not self._drained.done():
            self._drained.set_result(None)

    def shutdown(self) -> None:
        """uvicorn calls it as it stops. A watch has said why it ends by then."""
        self.transport.close()

    def _flush(self) -> None:
        parts = self._protocol.data_to_send()
        if any(parts) and not self.transport.is_closing():
            self.transport.write(b"".join(parts))
        # An empty part stands for the end.
        if not all(parts):
            self.transport.close()

    def _open(self, request: Request) -> None:
        self._call = self._calls.get(request.path)
        if self._call is None:
            answer = self._protocol.reject(HTTPStatus.NOT_FOUND, "No method that streams has this path.\n")
        elif not self._allows(request):
            answer = self._protocol.reject(HTTPStatus.FORBIDDEN, "The server does not allow this site.\n")
        else:
            answer = self._protocol.accept(request)
        self._protocol.send_response(answer)

    def _take(self, frame: Frame) -> None:
        if self._task or self._call is None:
            self._protocol.fail(CloseCode.POLICY_VIOLATION, "A socket carries one call.")
            return
        self._messages[-1] += frame.data
        if frame.fin and len(self._messages) == 1:
            self._messages.append(b"")
        elif frame.fin:
            self._deadline.cancel()
            self._task = asyncio.create_task(self._run(self._call, *self._messages))

    def data_received(self, data: bytes) -> None:
        self._protocol.receive_data(data)
        events = self._protocol.events_received()
        if self._meter:
            self._meter.charge(len(events) * FRAME_BYTES)
        for event in events:
            if isinstance(event, Request):
                self._open(event)
            elif isinstance(event, Frame) and event.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
                self._take(event)
        self._flush()

    def send(self, message: bytes) -> None:
        if not self._socket.is_closing():
            self._socket.write(_framed(message))

    async def _answer(self, call: Call, authorization: bytes, request: bytes, admission: Admission) -> None:
        CALLS[call.method.name] += 1
        header = authorization.decode("latin-1")
        await admission.arrive(call.known(header), call.method)
        grant = await call.authenticate(header)
        await admission.begin(grant, call.method)
        if self._meter:
            self._meter.claim(grant.scope)
        OUTLET.set(self)
        async with aclosing(call.handler(parsed(call, request), grant)) as responses:
            async for response in responses:
                self.send(serialized(response))
                if self.full:
                    self._drained = asyncio.get_running_loop().create_future()
                    await self._drained

    async def _run(self, call: Call, authorization: bytes, request: bytes) -> None:
        admission, refused = Admission(), ""
        try:
            await self._answer(call, authorization, request, admission)
        except Exception as error:
            refused = MessageToJson(as_refused(counted(call.method.name, error)), indent=None)
        except asyncio.CancelledError:
            self.transport.abort()
            raise
        finally:
            admission.end()
        if self._meter:
            self._meter.release()
        if self._protocol.state is State.OPEN:
            if refused:
                self._protocol.send_text(refused.encode())
            self._protocol.send_close(CloseCode.NORMAL_CLOSURE)
            self._flush()
            self._deadline = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self.transport.abort)
