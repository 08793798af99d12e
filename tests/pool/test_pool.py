"""The pool, with real processes."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest

from tests.pool import jobs
from turnlog_service.pool import Cap, Payer, Pool, callback, worker
from turnlog_service.refusal import Code, Refusal, invalid

pytestmark = pytest.mark.anyio

ANN, CAP = Payer("ann", 1), Cap("A job", "Ask for less.", seconds=30, message_bytes=2**20)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def pool():
    with closing(Pool(4)) as made:
        yield made


def wait_for_the_end_of(pid):
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)


async def stuck(pool, payer, cap=CAP):
    """A job that never ends, and its worker's process id."""
    pids = asyncio.Queue()
    job = asyncio.create_task(pool.run(payer, cap, partial(jobs.hold_the_interpreter, callback(pids.put))))
    return job, await pids.get()


async def test_a_worker_gives_way_is_kept_warm_and_is_replaced_if_it_dies(pool):
    pid, niceness = await pool.run(ANN, CAP, jobs.itself)
    assert pid != os.getpid() and niceness == min(19, psutil.Process().nice() + 10)
    assert await pool.run(ANN, CAP, os.getpid) == pid
    psutil.Process(pid).kill()
    wait_for_the_end_of(pid)
    assert await pool.run(ANN, CAP, os.getpid) != pid


@pytest.mark.parametrize(
    ("work", "seconds", "message"),
    [
        (jobs.hold_the_interpreter, 0.1, "take at most 0.1 seconds"),
        (partial(time.sleep, 1000), 0.01, "take at most 0.01 seconds"),
        (jobs.hoard, 30, "take at most 300 MiB of memory"),
        (jobs.take_the_lack_for_damage, 30, "take at most 300 MiB of memory"),
        (partial(bytes, 2**20), 30, "give at most 1 MiB"),
    ],
)
async def test_a_job_past_a_cap_costs_one_refusal(pool, work, seconds, message):
    with pytest.raises(Refusal, match=f"A job may {message}. Ask for less.") as caught:
        await pool.run(ANN, CAP._replace(seconds=seconds), work)
    assert caught.value.reason == "LIMIT_EXCEEDED"
    assert await pool.run(ANN, CAP, partial(abs, -1)) == 1


@pytest.mark.parametrize(
    ("work", "exit_code", "code", "words"),
    [
        (partial(sys.exit, 7), 7, Code.INTERNAL, "crashed"),
        (partial(signal.raise_signal, signal.SIGKILL), -9, Code.INTERNAL, "was killed"),
        (partial(signal.raise_signal, signal.SIGTERM), -15, Code.UNAVAILABLE, "is stopping"),
    ],
)
async def test_a_workers_death_is_logged_and_not_blamed_on_memory(pool, caplog, work, exit_code, code, words):
    with pytest.raises(Refusal, match=words) as caught:
        await pool.run(ANN, CAP, work)
    assert caught.value.code == code
    assert [record.fields for record in caplog.records] == [{"exit_code": exit_code}]


async def test_a_worker_that_dies_while_warming_up_is_logged(pool, caplog):
    pool.prepare_with(partial(os._exit, 1))
    with pytest.raises(Refusal, match="crashed"):
        await pool.run(ANN, CAP, os.getpid)
    assert caplog.records[0].fields == {"exit_code": 1}


async def test_closing_ends_running_and_warming_jobs_as_unavailable_and_logs_nothing(pool, caplog):
    running, _ = await stuck(pool, ANN)
    pool.prepare_with(jobs.hold_the_interpreter)
    warming, given_up = (asyncio.create_task(pool.run(Payer(name, 1), CAP, os.getpid)) for name in "ab")
    await asyncio.sleep(0)
    threads = [one._thread for one in pool._busy]
    given_up.cancel()
    pool.close()
    for job in (running, warming):
        with pytest.raises(Refusal, match="is stopping") as caught:
            await job
        assert caught.value.code == Code.UNAVAILABLE
    with pytest.raises(Refusal, match="is stopping"):
        await pool.run(ANN, CAP, os.getpid)
    for thread in threads:
        await asyncio.to_thread(thread.shutdown)
    del given_up
    gc.collect()
    assert not caplog.records


async def test_a_long_job_has_more_memory_and_the_next_short_one_has_not(pool):
    work = partial(jobs.reserve, 400 * 2**20)
    await pool.run(ANN, CAP._replace(seconds=1000), work)
    with pytest.raises(Refusal, match="300 MiB of memory"):
        await pool.run(ANN, CAP, work)


async def test_memory_is_capped_where_the_system_enforces_no_limit(pool, monkeypatch):
    monkeypatch.setattr(worker.Confinement, "limit_memory", lambda self, most_bytes: None)
    with pytest.raises(Refusal, match="300 MiB of memory"):
        await pool.run(ANN, CAP, jobs.hoard)


async def test_a_job_calls_back_and_only_refusals_keep_their_text(pool, caplog):
    async def double(number):
        return 2 * number

    async def refuse(number):
        raise invalid("BAD_FIELD", "No.", field="x")

    assert await pool.run(ANN, CAP, partial(jobs.print_and_ask, callback(double))) == 41
    with pytest.raises(Refusal) as caught:
        await pool.run(ANN, CAP, partial(jobs.print_and_ask, callback(refuse)))
    assert caught.value.metadata == {"cause": "No.", "field": "x"}
    with pytest.raises(Refusal, match="The server failed"):
        await pool.run(ANN, CAP, partial(int, "a secret"))
    (record,) = caplog.records
    assert record.fields["error"] == "ValueError" and "secret" not in str(record.fields)


async def test_long_jobs_leave_room_for_short_ones_and_giving_up_frees_a_worker(pool):
    long = CAP._replace(seconds=1000)
    (first, pid), (second, _) = await asyncio.gather(*(stuck(pool, Payer(name, 1), long) for name in "ab"))
    third = asyncio.create_task(pool.run(Payer("c", 1), long, os.getpid))
    assert await pool.run(Payer("a", 2), CAP, partial(abs, -1)) == 1
    assert not third.done()
    first.cancel()
    assert await third != pid
    wait_for_the_end_of(pid)
    second.cancel()
    await asyncio.gather(first, second, return_exceptions=True)


_SERVER = """
import asyncio, functools, os, resource, sys
from tests.pool import jobs
from turnlog_service.pool import Cap, Payer, Pool, callback

async def tell(pid):
    print(pid, flush=True)

resource.setrlimit(resource.RLIMIT_DATA, (2**28, 2**28))
sys.path.append(os.getcwd())
work = functools.partial(jobs.hold_the_interpreter, callback(tell))
asyncio.run(Pool().run(Payer("", ""), Cap("", "", 60), work))
"""


@pytest.mark.timeout(60)
def test_a_busy_worker_keeps_its_servers_lower_limit_and_dies_with_it(pytestconfig):
    command = [sys.executable, "-c", _SERVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath) as server:
        try:
            busy = psutil.Process(int(server.stdout.readline()))
            assert busy.rlimit(psutil.RLIMIT_DATA) == (2**28, 2**28)
            before = busy.cpu_times().user
            while busy.cpu_times().user < before + 0.03:
                time.sleep(0.01)
        finally:
            server.kill()
    wait_for_the_end_of(busy.pid)
