import subprocess
import sys

import pytest

# In a process of its own, since it changes how every thread is scheduled.
PROGRAM = """
import asyncio, os, sys
from turnlog_service.log.store import Tally
from turnlog_service.transport import process

os.sched_setscheduler(0, getattr(os, sys.argv[1]), os.sched_param(0))
tally, loads = Tally(), iter([(1000, 1000), (1000, 50), (0, 0)])

async def look(seconds):
    print(os.sched_getscheduler(0) == os.SCHED_BATCH)
    revisions, commits = next(loads, None) or sys.exit()
    tally.revisions += revisions
    tally.commits += commits

asyncio.sleep = look
asyncio.run(process.batch_threads_under_load(tally))
print(os.sched_getscheduler(0) == getattr(os, sys.argv[1]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the batch policy")
@pytest.mark.parametrize(
    ("policy", "printed"), [("SCHED_OTHER", "False False True False"), ("SCHED_BATCH", "True")]
)
def test_threads_are_batched_only_while_many_revisions_share_syncs(policy, printed):
    assert (
        subprocess.check_output([sys.executable, "-c", PROGRAM, policy], text=True).split() == printed.split()
    )
