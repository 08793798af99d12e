"""The API as it is on the wire, over each protocol, with no client of ours to retry or resume."""

import json
import time
import urllib.request
import uuid
from contextlib import contextmanager
from urllib.error import HTTPError

import grpc
from connectrpc.client import ConnectClientSync
from connectrpc.compat import google_protobuf_binary_codec, google_protobuf_json_codec
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.protocol import ProtocolType
from google.protobuf.message_factory import GetMessageClass
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status
from websockets.sync.client import connect

from turnlog.v1 import service_pb2
from turnlog_service.refusal import Code

SERVICE = service_pb2.DESCRIPTOR.services_by_name["EncounterService"]
PROTOCOLS = ["grpc", "connect", "connect-json", "grpc-web"]
# Only streams go on a WebSocket. The other calls of such a client use Connect.
STREAM_PROTOCOLS = [*PROTOCOLS, "websocket"]
DEADLINE = 60
NOTE = {"add_note": {"text": "Rain", "public": True}}
CAST = {
    "add_combatants": {
        "entries": [
            {"id": "ada", "sheet": {"name": "Ada", "side": "Party", "player_character": True, "max_hp": 90}},
            {"id": "bo", "sheet": {"name": "Bo", "side": "Party", "player_character": True, "max_hp": 90}},
            {"id": "orc", "sheet": {"name": "Orc", "side": "Foes", "max_hp": 90}},
        ]
    }
}


class Failed(Exception):
    """Reads "CODE REASON: message"."""

    def __init__(self, code, details, message):
        infos = [
            ErrorInfo.FromString(value) for name, value in details if name.endswith("google.rpc.ErrorInfo")
        ]
        self.code, self.reason = code, "".join(info.reason for info in infos if info.domain == "turnlog")
        self.metadata = {name: value for info in infos for name, value in info.metadata.items()}
        super().__init__(f"{code} {self.reason}: {message}")


@contextmanager
def _failures():
    try:
        yield
    except grpc.RpcError as error:
        status = rpc_status.from_call(error)
        details = [(detail.type_url, detail.value) for detail in status.details] if status else []
        raise Failed(error.code().name, details, error.details()) from None
    except ConnectError as error:
        details = [(detail.type_name, detail.message_bytes) for detail in error.details]
        raise Failed(error.code.name, details, error.message) from None


def _stream(responses):
    try:
        with _failures():
            yield from responses
    finally:
        (getattr(responses, "cancel", None) or responses.close)()


def socket_to(server, name, **how):
    return connect(
        f"ws{server.url.removeprefix('http')}/{SERVICE.full_name}/{name}", proxy=None, legacy=True, **how
    )


def _on_socket(socket, gives):
    with socket:
        for sent in socket:
            if isinstance(sent, str):
                refused = json.loads(sent)
                info = ErrorInfo(reason=refused["reason"], domain="turnlog", metadata=refused.get("metadata"))
                details = [("google.rpc.ErrorInfo", info.SerializeToString())]
                raise Failed(Code(refused["code"]).name, details, refused["message"])
            yield gives.FromString(sent)


def message(name, /, **fields):
    """A method's request, with a new request id if it needs one."""
    descriptor = SERVICE.methods_by_name[name].input_type
    if "request_id" in descriptor.fields_by_name:
        fields.setdefault("request_id", uuid.uuid4().hex)
    return GetMessageClass(descriptor)(**fields)


class Api:
    """One token at one encounter."""

    def __init__(self, server, protocol="grpc", token=None, encounter_id="", channel=None):
        self.server, self.protocol, self.id = server, protocol, encounter_id
        self.token = server.token if token is None else token
        # Channels would otherwise share a connection, and its back-off after a restart.
        self.channel = channel or grpc.insecure_channel(
            server.address, [("grpc.use_local_subchannel_pool", 1)]
        )

    def holding(self, token):
        return Api(self.server, self.protocol, token, self.id, self.channel)

    def at(self, server):
        """The same, on a new connection."""
        return Api(server, self.protocol, self.token, self.id)

    def send(self, name, request):
        method = SERVICE.methods_by_name[name]
        takes, gives = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
        headers = {"authorization": f"Bearer {self.token}"} if self.token else {}
        if self.protocol == "websocket" and method.server_streaming:
            # With a full queue, the client would not read the answer to its close.
            socket = socket_to(self.server, name, max_size=None, max_queue=None)
            socket.send(headers.get("authorization", ""))
            socket.send(request.SerializeToString())
            return _on_socket(socket, gives)
        with _failures():
            if self.protocol == "grpc":
                kinds = (
                    "stream" if flag else "unary"
                    for flag in (method.client_streaming, method.server_streaming)
                )
                stub = getattr(self.channel, "_".join(kinds))(
                    f"/{SERVICE.full_name}/{name}", takes.SerializeToString, gives.FromString
                )
                answer = stub(request, DEADLINE, list(headers.items()))
            else:
                client = ConnectClientSync(
                    self.server.url,
                    codec=google_protobuf_json_codec()
                    if "json" in self.protocol
                    else google_protobuf_binary_codec(),
                    protocol=ProtocolType.GRPC_WEB if self.protocol == "grpc-web" else ProtocolType.CONNECT,
                    timeout_ms=DEADLINE * 1000,
                )
                kind = StreamType.SERVER_STREAM if method.server_streaming else StreamType.UNARY
                info = MethodInfo(
                    name=name,
                    service_name=SERVICE.full_name,
                    input=takes,
                    output=gives,
                    idempotency_level=IdempotencyLevel.UNKNOWN,
                    stream_type=kind,
                )
                execute = client.execute_server_stream if method.server_streaming else client.execute_unary
                answer = execute(request=request, method=info, headers=headers)
        return _stream(answer) if method.server_streaming else answer

    def call(self, name, /, **fields):
        if "encounter_id" in SERVICE.methods_by_name[name].input_type.fields_by_name:
            fields.setdefault("encounter_id", self.id)
        return self.send(name, message(name, **fields))

    def create(self, *commands, system_id="dnd5e", **fields):
        view = self.call("CreateEncounter", system_id=system_id, commands=[CAST, *commands], **fields).view
        return Api(self.server, self.protocol, self.token, view.encounter_id, self.channel)

    def fight(self):
        """An encounter whose first turn has begun."""
        table = self.create()
        table.submit({"start_fight": {}}, {"roll_due": {}})
        return table

    def submit(self, *commands, **fields):
        return self.call("Submit", commands=commands, **fields)

    def view(self, **fields):
        return self.call("GetEncounter", **fields).view

    def invite(self, role, *combatant_ids):
        invited = self.call("Invite", role=f"ROLE_{role}", combatant_ids=combatant_ids)
        guest = self.holding(invited.token)
        guest.participant_id = invited.participant.id
        return guest

    def views(self):
        return (sent.view for sent in self.call("WatchTurnOrder") if sent.HasField("view"))

    def revisions(self, **fields):
        return (sent.revision for sent in self.call("WatchEvents", **fields) if sent.HasField("revision"))


def fetch(url, data=None, method=None, context=None, **headers):
    """A plain HTTP request. Gives the response, whatever its status, with its `text`."""
    request = urllib.request.Request(
        url, data, {k.replace("_", "-"): v for k, v in headers.items()}, method=method
    )
    try:
        response = urllib.request.urlopen(request, timeout=DEADLINE, context=context)
    except HTTPError as error:
        response = error
    with response:
        response.text = response.read().decode(errors="replace")
    return response


def metrics(server):
    lines = fetch(f"{server.url}/metrics", authorization=f"Bearer {server.token}").text.splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}


def eventually(holds):
    deadline = time.monotonic() + DEADLINE
    while not holds():
        assert time.monotonic() < deadline, "It never came to hold"
        time.sleep(0.05)
