"""The long fault run: `python -m tests.faults.soak [--store sqlite|postgres] [--seed N]`."""

import argparse
import contextlib
import sys
import tempfile
import time
from pathlib import Path

import uvloop

from tests.faults import harness
from tests.faults.checkers import CHECKERS, violations
from tests.faults.cluster import running
from tests.postgres import Postgres

STORES = ("sqlite", "postgres")


def _report(tally):
    print(
        f"{tally['fault: kill']} kills, {tally['commands acknowledged']:,} commands",
        end="\r",
        file=sys.stderr,
    )


async def _run(folder, postgres, options):
    async with running(folder, postgres) as cluster:
        return await harness.run(cluster, options.seed, options.kills, options.commands, report=_report)


def _soak(store, options):
    began = time.monotonic()
    database = Postgres() if store == "postgres" else contextlib.nullcontext()
    with tempfile.TemporaryDirectory(prefix="turnlog-soak-") as folder, database as postgres:
        records, tally = uvloop.run(_run(Path(folder), postgres, options))
    found = violations(records)
    print(f"{store}, seed {options.seed}, {time.monotonic() - began:.0f} s")
    for name, number in sorted(tally.items()):
        print(f"  {name:40}{number:>9,}")
    for check in CHECKERS:
        print(f"  {check.__name__:40}{'; '.join(found.get(check.__name__, ['held'])):>9}", flush=True)
    return not found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=STORES, help="both by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--commands", type=int, default=100_000)
    options = parser.parse_args()
    held = [_soak(store, options) for store in STORES if options.store in (None, store)]
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
