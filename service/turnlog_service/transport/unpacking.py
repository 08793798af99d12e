"""Unpacks compressed requests. The libraries would do it on the event loop, to one size for anyone."""

import zlib
from functools import partial

from turnlog_service.refusal import invalid
from turnlog_service.runtime.background import Lane
from turnlog_service.transport.admission import SMALL_REQUEST_BYTES

_GZIP_OR_DEFLATE = zlib.MAX_WBITS | 32


def unpacked_at_once(data: bytes, limit: int) -> bytes:
    """Stops one byte past the limit."""
    unpacker = zlib.decompressobj(_GZIP_OR_DEFLATE)
    try:
        content = unpacker.decompress(data, limit + 1)
    except zlib.error:
        raise invalid(
            "BAD_MESSAGE", "The request cannot be unpacked.", "Send gzip, or no compression."
        ) from None
    if data and len(content) <= limit and (unpacker.unused_data or not unpacker.eof):
        raise invalid("BAD_MESSAGE", "The request is not one whole gzip stream.", "Compress it in one piece.")
    return content


async def unpacked(data: bytes, limit: int, lane: Lane) -> bytes:
    """The same, but what turns out to be large is unpacked in the background."""
    if len(data) <= SMALL_REQUEST_BYTES:
        content = unpacked_at_once(data, min(limit, SMALL_REQUEST_BYTES))
        if len(content) <= SMALL_REQUEST_BYTES:
            return content
    return await lane.run(partial(unpacked_at_once, data, limit))
