"""Reads a large roster in a process of its own. Its parsers would hold the interpreter for up to a second."""

import pickle
import subprocess
import sys

from turnlog.v1.roster_pb2 import ReadRosterRequest
from turnlog_service.refusal import Refusal, over_limit
from turnlog_service.rosters import read_roster
from turnlog_service.wire import MAX_ANSWER_BYTES


def read_here(request: ReadRosterRequest) -> bytes:
    """A serialized `ReadRosterResponse`."""
    answer = read_roster(request.data, request.picks, request.encoding).SerializeToString()
    if len(answer) > MAX_ANSWER_BYTES:
        cause = "This file's combatants take over 4 MiB, which is more than an answer holds."
        raise over_limit(cause, "Pick some by name.", limit=MAX_ANSWER_BYTES)
    return answer


def read_apart(request: ReadRosterRequest) -> bytes:
    """As `read_here`. It blocks."""
    # -P keeps the modules in the server's working folder from being imported.
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=request.SerializeToString(), capture_output=True, check=True)
    answer: bytes | Refusal = pickle.loads(done.stdout)
    if isinstance(answer, Refusal):
        raise answer
    return answer


def _main() -> None:
    try:
        answer: bytes | Refusal = read_here(ReadRosterRequest.FromString(sys.stdin.buffer.read()))
    except Refusal as refusal:
        answer = refusal
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
