"""Turns a request in JSON into binary. A worker does it for a large one, so this imports little."""

from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass

from turnlog.v1 import service_pb2
from turnlog_service.pool import Cap
from turnlog_service.refusal import invalid

_METHODS = service_pb2.DESCRIPTOR.services_by_name["EncounterService"].methods_by_name
# Only a file makes a request larger than this. It needs the memory of a long job.
_SHORT_JOB_BYTES = 2**24


def cap_for(size: int, most_bytes: int) -> Cap:
    """For a request of `size` bytes, to a method that takes `most_bytes`."""
    seconds = 10 if size <= _SHORT_JOB_BYTES else 120
    return Cap("Reading a request in JSON", "Send less, or binary.", seconds, max(most_bytes, 2**20))


def as_binary(method_name: str, text: bytes) -> bytes:
    kind = _METHODS[method_name].input_type
    try:
        return json_format.Parse(text, GetMessageClass(kind)()).SerializeToString()
    except (ValueError, RecursionError, json_format.Error) as error:
        raise invalid("BAD_MESSAGE", f"The request is no {kind.name}: {str(error)[:500]}") from None
