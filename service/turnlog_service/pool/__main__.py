"""A worker process: it does one job after another, until its server stops it or is gone."""

import gc
import logging
import os
import sys
import traceback
from contextlib import suppress

from turnlog_service.pool import messages
from turnlog_service.pool.confining import end_with_parent
from turnlog_service.pool.messages import Done, Failed, Pipes
from turnlog_service.refusal import Refusal


def _lacked_memory(error: BaseException | None) -> bool:
    """A reader may have taken the lack for damage to its file."""
    return error is not None and (isinstance(error, MemoryError) or _lacked_memory(error.__context__))


def _do_a_job(pipes: Pipes) -> None:
    try:
        pipes.send(Done(pipes.receive()()))
    except Exception as error:
        if _lacked_memory(error):
            os._exit(messages.LACKED_MEMORY)
        if isinstance(error, Refusal):
            pipes.send(error)
        else:
            frames = traceback.extract_tb(error.__traceback__)
            pipes.send(
                Failed(
                    type(error).__qualname__, [f"{one.filename}:{one.lineno} {one.name}" for one in frames]
                )
            )


def _main() -> None:
    end_with_parent()
    pipes = messages.to_server = Pipes(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))
    # What a plug-in prints must not get among the messages.
    os.dup2(2, 1)
    # The server has reported broken plug-ins already, and logs each job's failure itself.
    logging.disable()
    # Jobs leave few cycles, so the collector's usual pace is time lost.
    gc.set_threshold(20_000)
    with suppress(OSError):
        # On Windows the process that the server started may be only a launcher.
        pipes.send(os.getpid())
        while pipes.incoming.peek():  # type: ignore[attr-defined]
            _do_a_job(pipes)
    os._exit(0)


_main()
