"""An encounter's state as bytes. A snapshot is only a cache: one that cannot be trusted is ignored."""

import zlib

import msgspec
from google.protobuf.message import Message

from turnlog_service.encounter import state
from turnlog_service.encounter.state import Encounter

SNAPSHOT_EVERY = 128

# It changes with the state's fields, so that another version's snapshots fail their checksum.
_SHAPES = [cls for cls in vars(state).values() if isinstance(cls, type) and issubclass(cls, msgspec.Struct)]
_VERSION = zlib.crc32(repr([(cls.__name__, cls.__struct_fields__) for cls in _SHAPES]).encode())


def _parse(cls: type[Message], packed: bytes) -> Message:
    return cls.FromString(packed)


_ENCODER = msgspec.msgpack.Encoder(enc_hook=lambda message: message.SerializeToString())
_DECODER = msgspec.msgpack.Decoder(tuple[Encounter, bytes], dec_hook=_parse)


def encode(encounter: Encounter, head: bytes) -> bytes:
    packed = _ENCODER.encode((encounter, head))
    return zlib.crc32(packed, _VERSION).to_bytes(4) + packed


def decode(snapshot: bytes) -> tuple[Encounter, bytes] | None:
    packed = snapshot[4:]
    return _DECODER.decode(packed) if zlib.crc32(packed, _VERSION).to_bytes(4) == snapshot[:4] else None
