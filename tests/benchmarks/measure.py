"""Starts the contenders, and times tables of any of them in the same way."""

import asyncio
import gc
import os
import socket
import statistics
import subprocess
import sys
import time
import timeit
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.benchmarks import work

HERE = Path(__file__).parent
BUILD = HERE.parents[1] / "build"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command, *arguments, env=None):
    """Runs a server that takes its port as its first argument."""
    port = free_port()
    process = subprocess.Popen(
        [*command, str(port), *arguments], env=os.environ | (env or {}), stdout=subprocess.DEVNULL
    )
    try:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield port, process.pid
    finally:
        process.kill()
        process.wait()


def python_module(name, *arguments):
    return listening([sys.executable, "-m", f"tests.benchmarks.{name}"], *arguments)


def boardgame(mode):
    env = {"NODE_ENV": "production", "NODE_PATH": str(BUILD / "peers" / "node_modules")}
    return listening(["node", str(HERE / "peer_boardgame.cjs")], mode, env=env)


def cpu_seconds(pid):
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


async def rate(pid, make_table, seconds, tables=work.TABLES):
    """Commands a second with one outstanding per table, and the CPU that each costs, after a warm-up."""
    playing = [await make_table() for _ in range(tables)]

    async def until(deadline, table):
        while time.perf_counter() < deadline:
            await table.play()

    for length in (seconds / 2, seconds):
        steps, cpu, own, start = (
            sum(t.step for t in playing),
            cpu_seconds(pid),
            time.process_time(),
            time.perf_counter(),
        )
        await asyncio.gather(*(until(start + length, table) for table in playing))
    elapsed, done = time.perf_counter() - start, sum(table.step for table in playing) - steps
    figures = {
        "per_second": done / elapsed,
        "server_cpu_us": (cpu_seconds(pid) - cpu) / done * 1e6,
        "generator_cpu_us": (time.process_time() - own) / done * 1e6,
    }
    for table in playing:
        table.close()
    return figures


async def latency(table, times):
    """The median time of one command, until its last watcher has it."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        await table.play()
        taken.append(time.perf_counter() - start)
    table.close()
    return {"ms": statistics.median(taken[times // 4 :]) * 1000}


def medians(runs):
    return {key: round(statistics.median(run[key] for run in runs), 3) for key in runs[0]}


def milliseconds(task, times):
    return (
        statistics.median(timeit.repeat(task, "gc.enable()", number=1, repeat=times, globals={"gc": gc}))
        * 1000
    )
