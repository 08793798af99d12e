"""`turnlog serve` in a process that is forked with its imports done, which are most of a start's cost.

The parent is multiprocessing's fork server. It never uses gRPC, so forking it is safe.
"""

import multiprocessing
import os
import sys

from tests.faults import flow_back, planted
from turnlog_service import cli

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.faults.preloaded"])


def _serve(arguments, token, bug, output):
    sys.stdout = os.fdopen(output.fileno(), "w", closefd=False)
    os.environ["TURNLOG_OWNER_TOKEN"] = token
    # A daemon may start no process, and a server starts its workers.
    multiprocessing.current_process().daemon = False
    flow_back.install()
    if bug:
        getattr(planted, bug)()
    sys.argv = [
        "turnlog",
        "serve",
        "--grpc-port",
        "0",
        "--http-port",
        "0",
        "--log-level",
        "warning",
        *arguments,
    ]
    cli.main()


def serve(arguments, token, bug):
    """Gives the process once it listens, and the lines that it announced, by name."""
    reader, writer = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_serve, args=(arguments, token, bug, writer), daemon=True)
    with writer:
        process.start()
    announced = {}
    with reader, open(reader.fileno(), closefd=False) as lines:
        for line in lines:
            name, _, value = line.strip().partition(": ")
            announced[name] = value
            if name == "Data":
                return process, announced
    raise RuntimeError("The server did not start")


def aside(function):
    """Calls it in another process. A fork made here, among gRPC's threads, can crash before its exec."""
    process = _CONTEXT.Process(target=function)
    process.start()
    process.join()
    assert process.exitcode == 0
