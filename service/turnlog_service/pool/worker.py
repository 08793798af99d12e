"""The server's end of one worker process: it starts it, gives it jobs, measures it, and stops it."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

import psutil

from turnlog_service.pool.confining import Confinement
from turnlog_service.pool.messages import LACKED_MEMORY, Ask, Done, Failed, Pipes, TooLong, callbacks
from turnlog_service.refusal import Code, Refusal, as_refusal, over_limit

_log = logging.getLogger(__name__)

T = TypeVar("T")

# A job that may take longer than this is a long one.
_SHORT_SECONDS = 60
# The three short jobs that one account can run on two cores fit in 1 GiB with their server.
_SHORT_JOB_BYTES, _LONG_JOB_BYTES = 300 * 2**20, 512 * 2**20
# A worker that a job has left larger than this would have too little room for the next.
_BLOATED_BYTES = _SHORT_JOB_BYTES // 2
_MEASURE_SECONDS = 0.05
# By the clock a job may take this many times its processor time. That ends one which only waits.
_PATIENCE = 30


class Cap(NamedTuple):
    """What a kind of job may take, and how its caller is told of that."""

    # The subject of the refusal's sentence, such as "Reading a roster".
    work: str
    way_out: str
    # Of processor time, so that a busy machine causes no refusal.
    seconds: float
    # Of its result, and of each message to a callback.
    message_bytes: int = 8 * 2**20

    @property
    def long(self) -> bool:
        """Fewer long jobs run at once, so each may have more memory."""
        return self.seconds > _SHORT_SECONDS

    @property
    def memory_bytes(self) -> int:
        return _LONG_JOB_BYTES if self.long else _SHORT_JOB_BYTES

    def too_slow(self) -> Refusal:
        cause = f"{self.work} may take at most {self.seconds:,} seconds."
        return over_limit(cause, self.way_out, limit=self.seconds)

    def too_large(self) -> Refusal:
        cause = f"{self.work} may take at most {self.memory_bytes // 2**20} MiB of memory."
        return over_limit(cause, self.way_out, limit=self.memory_bytes)

    def too_long(self) -> Refusal:
        cause = f"{self.work} may give at most {self.message_bytes // 2**20} MiB."
        return over_limit(cause, self.way_out, limit=self.message_bytes)


def stopping() -> Refusal:
    return Refusal(Code.UNAVAILABLE, "SERVER_STOPPING", "The server is stopping.", "Try again soon.")


def _spawn() -> "subprocess.Popen[bytes]":
    """A new interpreter, since a fork would copy the server's threads in the middle of their work."""
    # It finds the modules and plug-ins that the server does, and with -P none in the working folder.
    command = [sys.executable, "-P", "-m", __package__]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    # Ctrl-C reaches every process of a terminal's group, and what follows is for the server to decide.
    apart: dict[str, Any]
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    else:
        apart = {"process_group": 0}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, **apart)


class Worker:
    def __init__(self, prepare: Callable[[], object]) -> None:
        # Windows' event loop cannot wait for a pipe. And Linux ends the worker with the thread that began it.
        self._thread = ThreadPoolExecutor(1, "turnlog-worker")
        self._child: subprocess.Popen[bytes] | None = None
        self._process: psutil.Process | None = None
        self._stopped = False
        self._started = self._thread.submit(self._start, prepare)

    def _start(self, prepare: Callable[[], object]) -> None:
        child = self._child = _spawn()
        assert child.stdout and child.stdin
        self._pipes = Pipes(child.stdout, child.stdin)
        self._process = psutil.Process(self._receive(2**16))
        self._confinement = Confinement(self._process)
        self._confinement.limit_memory(_SHORT_JOB_BYTES)
        if not self._stopped:
            self._result_of(self._exchange(prepare, 2**16))

    def _receive(self, most_bytes: int) -> Any:
        try:
            return self._pipes.receive(most_bytes)
        except EOFError:
            assert self._child
            # Its pipe closes a moment before it has ended.
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(5)
            if not self._stopped:
                _log.warning("A worker ended", extra={"fields": {"exit_code": self._child.returncode}})
            raise

    def _exchange(self, message: object, most_bytes: int) -> Any:
        # If the worker is gone, reading says so. Writing fails differently on each system.
        with suppress(OSError):
            self._pipes.send(message)
        return self._receive(most_bytes)

    def _explained(self, error: Exception, cap: Cap | None = None) -> Exception:
        """What the caller is told of an error in a job with this cap, or else in starting."""
        code = self._child.returncode if self._child else None
        # A service manager stops a server by signalling all of its processes.
        if self._stopped or code == -signal.SIGTERM:
            return stopping()
        if not isinstance(error, EOFError):
            return cap.too_long() if cap and isinstance(error, TooLong) else error
        if cap and code == LACKED_MEMORY:
            return cap.too_large()
        cause = "The server's worker process crashed or was killed."
        return Refusal(Code.INTERNAL, "INTERNAL", cause, "Its log has the exit code; please report it.")

    @staticmethod
    def _result_of(reply: Done | Failed | Refusal) -> Any:
        if isinstance(reply, Failed):
            _log.error("A worker's job failed", extra={"fields": reply._asdict()})
            raise as_refusal(RuntimeError())
        if isinstance(reply, Refusal):
            raise reply
        return reply.result

    def _used(self) -> tuple[float, int]:
        """Its seconds of processor time, and its bytes of memory. If it is gone, reading says so."""
        assert self._process
        with suppress(psutil.NoSuchProcess):
            times = self._process.cpu_times()
            return times.user + times.system, self._process.memory_info().rss
        return 0, 0

    @property
    def usable(self) -> bool:
        if self._stopped or not self._started.done():
            return not self._stopped
        with suppress(psutil.Error):
            running = self._child and not self._started.exception() and self._child.poll() is None
            return bool(running) and self._used()[1] < _BLOATED_BYTES
        return False

    async def ready(self) -> None:
        try:
            if not self._started.done():
                await asyncio.get_running_loop().run_in_executor(self._thread, self._started.exception)
            self._started.result()
        except Exception as error:
            raise self._explained(error) from None

    async def _converse(self, cap: Cap, work: Callable[[], object]) -> Done | Failed | Refusal:
        loop, (before, _) = asyncio.get_running_loop(), self._used()
        deadline = time.monotonic() + _PATIENCE * cap.seconds
        message: object = work
        with suppress(psutil.NoSuchProcess):
            self._confinement.limit_memory(cap.memory_bytes)
        while True:
            replying = loop.run_in_executor(self._thread, self._exchange, message, cap.message_bytes)
            try:
                while True:
                    await asyncio.wait([replying], timeout=_MEASURE_SECONDS)
                    if replying.done() and not isinstance(replying.result(), Ask):
                        return cast(Done | Failed | Refusal, replying.result())
                    seconds, memory = self._used()
                    if seconds - before > cap.seconds or time.monotonic() > deadline:
                        raise cap.too_slow()
                    if memory > cap.memory_bytes:
                        raise cap.too_large()
                    if replying.done():
                        break
            finally:
                replying.cancel()
            key, arguments = replying.result()
            try:
                message = Done(await callbacks[key].function(*arguments))
            except Refusal as refusal:
                message = refusal

    async def run(self, cap: Cap, work: Callable[[], T]) -> T:
        """Unless the job comes to its own end, the worker is stopped."""
        try:
            reply = await self._converse(cap, work)
        except BaseException as error:
            told = self._explained(error, cap) if isinstance(error, Exception) else error
            self.stop()
            raise told from None
        return cast(T, self._result_of(reply))

    def _kill(self) -> None:
        with suppress(psutil.Error):
            if self._process:
                self._process.kill()

    def _clear_away(self) -> None:
        if self._child:
            self._kill()
            self._child.kill()
            # This closes its pipes and waits for it.
            with suppress(OSError), self._child:
                pass
            self._child.wait()

    def stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            self._kill()
            self._thread.submit(self._clear_away)
            self._thread.shutdown(wait=False)
