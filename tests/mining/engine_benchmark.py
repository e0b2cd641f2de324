"""What `hashrig run` makes of a kernel on the first card: `python -m tests.mining.engine_benchmark --help`.

Each algorithm is timed by `hashrig bench`, and then mined at a local pool that checks every share. Last, the
pool sends ten clean jobs a second, to time how soon the card starts on one.

The rate that `run` shows leaves out the time in which the card stops for a dataset. The accepted rate does
not: it is by the clock, from the first job to the end, and counts only the accepted part of the shares.
"""

import argparse
import asyncio
import json
import math
import pickle
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from hashrig.algorithm.registry import installed_plugins
from hashrig.algorithm.work import MAX_TARGET
from hashrig.testing.pool import LocalPool
from hashrig.text import format_rate
from tests.mining.rig import DEADLINE, Rig, entry
from tests.support import hashrig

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


async def settle(rig, share_rate):
    """Wait for a third of a second's shares, so that the start is not measured."""
    await rig.next("share accepted", math.ceil(share_rate / 3))


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def mine(rig, pool, options, share_rate):
    """Ends the rig after the shares that were asked for, and says what it took of the host."""
    deadline = DEADLINE + 3 * options.shares / share_rate
    await settle(rig, share_rate)
    worker = psutil.Process(rig.seen("worker started")[0]["pid"])
    shared = [psutil.Process(pid) for pid in (rig.process.pid, rig.checker())]
    start, before = time.monotonic(), (cpu_seconds([worker]), cpu_seconds(shared))
    if options.next_epoch and pool.algorithm.dataset:
        await rig.until(lambda: pool.accepted >= options.shares / 2, deadline)
        pool.set_epoch(pool.epoch + 1)
    await rig.until(lambda: pool.accepted >= options.shares, deadline)
    seconds = time.monotonic() - start
    load = (
        f"worker {(cpu_seconds([worker]) - before[0]) / seconds:.1%} of a core, "
        f"{worker.memory_info().rss / 1e6:.0f} MB; "
        f"supervisor and checker {(cpu_seconds(shared) - before[1]) / seconds:.1%}"
    )
    mined_for = time.time() - rig.seen("job started")[0]["time"]
    totals = await rig.stop()
    (summary,) = rig.seen("final summary")
    accepted_rate = summary["hashes"] / mined_for * totals["accepted"] / totals["found"]
    return summary | {"accepted_rate": accepted_rate, "mined_for": mined_for, "load": load}


def report(bare, pool, summary):
    unit, works = pool.algorithm.format.unit, [share.work for share in pool.shares]
    print(f"{pool.algorithm.name} on {bare['device_name']}, {bare['tuning']}")
    print(f"  bare {format_rate(bare['rate'], unit)} at {bare['watts']} W")
    print(
        f"  run {summary['rate'] / bare['rate']:.2%} of that; accepted "
        f"{format_rate(summary['accepted_rate'], unit)}, {summary['accepted_rate'] / bare['rate']:.2%}, "
        f"over {summary['mined_for']:.0f} s; by shares {summary['share_rate'] / summary['rate']:.1%} "
        f"of the run's ± {summary['accepted'] ** -0.5:.1%}"
    )
    print(
        f"  pool {dict(pool.counts)}; dropped {summary['dropped']}; "
        f"hardware errors {summary['hardware_errors']}; restarts {summary['restarts']}"
    )
    print(
        f"  shares in {len({share.job.height for share in pool.shares})} blocks, "
        f"{len(set(map(pool.algorithm.period, works)))} programs and "
        f"{len({work.epoch for work in works})} epochs"
    )
    print(f"  {summary['load']}", flush=True)


async def measure(name, options):
    bare, algorithm = bare_kernel(name, options.seconds), installed_plugins().algorithm(name)
    settings = dict(algorithm.settings.small) if bare["small"] else {}
    results = bare["rate"] * algorithm.format.results_per_hash
    share_rate = min(options.share_rate, results)
    pool = LocalPool(
        name,
        settings=settings,
        target=min(int(2**256 * share_rate / results), MAX_TARGET),
        job_interval=options.job_interval,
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
                report(bare, pool, await mine(rig, pool, options, share_rate))
            if options.keep:
                found = [(share.work, share.nonce, share.digest, share.job.target) for share in pool.shares]
                (options.keep / f"{algorithm.name}.pickle").write_bytes(pickle.dumps(found))
            if options.no_latency or (algorithm.dataset and algorithm.dataset.for_each_block):
                return
            async with Rig(Path(folder), config, toy=False) as rig:
                await settle(rig, share_rate)
                latencies = await job_latencies(rig, pool)
                await rig.stop()
    print(
        f"  a new job in {statistics.median(latencies) * 1e3:.0f} ms, at worst {max(latencies) * 1e3:.0f} "
        f"({len(latencies)} jobs)",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="+")
    parser.add_argument("--shares", type=int, default=520, help="accepted shares to wait for")
    parser.add_argument("--share-rate", type=float, default=30, help="the most shares a second")
    parser.add_argument("--seconds", type=float, default=3, help="how long the bare kernel is timed")
    parser.add_argument("--job-interval", type=float, default=8, help="seconds between blocks")
    parser.add_argument("--next-epoch", action="store_true", help="change the dataset after half the shares")
    parser.add_argument("--no-latency", action="store_true", help="leave out the ten jobs a second")
    parser.add_argument("--keep", type=Path, help="a folder for the accepted shares, for another verifier")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    for name in options.algorithms:
        asyncio.run(measure(name, options))


if __name__ == "__main__":
    main()
