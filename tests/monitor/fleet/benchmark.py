"""Times `hashrig fleet status` on 1,000 simulated rigs: `python -m tests.monitor.fleet.benchmark`."""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.monitor.fleet.simulated import ENVIRONMENT, Fleet, allow_open_files, hang
from tests.support import hashrig

RIGS = 1000
HANGING_ONE_IN = 20
RUNS = 5


def cpu_of_children():
    return os.times().children_user + os.times().children_system


async def main():
    allow_open_files(2 * RIGS + 100)
    hanging, times = RIGS // HANGING_ONE_IN, []
    with tempfile.TemporaryDirectory() as folder:
        async with Fleet(Path(folder)) as fleet:
            # The last rig to be asked is one that hangs, which is the worst case.
            for number in range(1, RIGS + 1):
                await fleet.add(f"rig-{number:04}", None if number % HANGING_ONE_IN else hang)
            print(f"{RIGS} rigs, {hanging} hanging; {os.cpu_count()} cores, load {os.getloadavg()[0]:.2f}")
            for _ in range(RUNS):
                start, cpu = time.perf_counter(), cpu_of_children()
                done = await asyncio.to_thread(hashrig, "fleet", "status", folder, env=ENVIRONMENT)
                times.append(time.perf_counter() - start)
                if f"rigs: {hanging} down, {RIGS - hanging} ok" not in done.stdout:
                    raise SystemExit(f"the result is wrong:\n{done.stdout[-1000:]}{done.stderr}")
                print(f"{times[-1]:.2f} s, with {cpu_of_children() - cpu:.2f} s of CPU time")
    print(f"median {statistics.median(times):.2f} s, worst {max(times):.2f} s")


if __name__ == "__main__":
    asyncio.run(main())
