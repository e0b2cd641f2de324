"""What `hashrig run` makes of a kernel on the first card: `python -m tests.mining.engine_benchmark --help`.

Each algorithm is timed by `hashrig bench`, and then mined at a local pool that checks every share. Last, the
pool sends ten clean jobs a second, to time how soon the card starts on one.
"""

import argparse
import asyncio
import json
import pickle
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from hashrig.algorithm.registry import installed_plugins
from hashrig.testing.pool import LocalPool
from hashrig.text import format_rate
from tests.mining.rig import Rig, entry
from tests.support import hashrig

JOB_INTERVAL = 8
QUICK_JOBS = 30


def bare_kernel(name, seconds):
    result = hashrig("bench", "-a", name, "--device", 0, "--seconds", seconds, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)["results"][0]


async def job_latencies(rig, pool):
    since = len(rig.events)
    for _ in range(QUICK_JOBS):
        pool.new_job()
        await asyncio.sleep(0.1)
    # Some dialects do not name their jobs. A start then counts from the last job before it.
    sent = {job.id: job.time for job in pool.jobs}
    return [
        event["time"] - (sent.get(event["job"]) or max(t for t in sent.values() if t < event["time"]))
        for event in rig.seen("job started", since)
    ]


async def measure(name, options):
    bare, algorithm = bare_kernel(name, options.seconds), installed_plugins().algorithm(name)
    settings = dict(algorithm.settings.small) if bare["small"] else {}
    target = int(2**256 * options.share_rate / (bare["rate"] * algorithm.format.results_per_hash))
    pool = LocalPool(
        name,
        settings=settings,
        target=target,
        job_interval=JOB_INTERVAL,
        clean_jobs=True,
        version_mask=0,
        epoch=bare["epoch"] or 0,
    )
    with tempfile.TemporaryDirectory() as folder:
        async with pool:
            config = {
                "pools": [entry(pool)],
                "devices": [0],
                "algorithms": {name: settings} if settings else {},
            }
            async with Rig(Path(folder), config, toy=False) as rig:
                await rig.next("share accepted", 10)
                worker = psutil.Process(rig.seen("worker started")[0]["pid"])
                start, before = time.monotonic(), sum(worker.cpu_times()[:2])
                await rig.until(lambda: pool.accepted >= options.shares)
                cpu = (sum(worker.cpu_times()[:2]) - before) / (time.monotonic() - start)
                memory = worker.memory_info().rss
                await rig.stop()
            (summary,) = rig.seen("final summary")
            shares, counts = list(pool.shares), dict(pool.counts)
            async with Rig(Path(folder), config, toy=False) as rig:
                await rig.next("share accepted", 10)
                latencies = await job_latencies(rig, pool)
                await rig.stop()
    if options.keep:
        found = [(share.work, share.nonce, share.digest, share.job.target) for share in shares]
        (options.keep / f"{name}.pickle").write_bytes(pickle.dumps(found[:60]))
    print(
        f"{name} on {bare['device_name']}: bare {format_rate(bare['rate'])} at {bare['watts']} W; "
        f"run {summary['rate'] / bare['rate']:.2%} of that; "
        f"by shares {summary['share_rate'] / summary['rate']:.1%} "
        f"of the run's ± {summary['accepted'] ** -0.5:.1%}; pool {counts}; dropped {summary['dropped']}; "
        f"hardware errors {summary['hardware_errors']}; worker {cpu:.1%} of a core, {memory / 1e6:.0f} MB; "
        f"a new job in {statistics.median(latencies) * 1e3:.0f} ms, at worst {max(latencies) * 1e3:.0f} "
        f"({len(latencies)} jobs); {bare['tuning']}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="+")
    parser.add_argument("--shares", type=int, default=520, help="accepted shares to wait for")
    parser.add_argument("--share-rate", type=float, default=30, help="shares a second")
    parser.add_argument("--seconds", type=float, default=3, help="how long the bare kernel is timed")
    parser.add_argument("--keep", type=Path, help="a folder for some shares, for another verifier")
    options = parser.parse_args()
    for name in options.algorithms:
        asyncio.run(measure(name, options))


if __name__ == "__main__":
    main()
