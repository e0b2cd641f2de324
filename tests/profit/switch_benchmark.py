"""What switching costs on the first card: `python -m tests.profit.switch_benchmark --help`.

`hashrig run` starts with every cache empty, and measures each algorithm once: those are the first loads.
Then a local feed leads it through every ordered pair, again and again.
"""

import argparse
import asyncio
import contextlib
import itertools
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import pynvml

from hashrig.algorithm.work import expected_hashes
from hashrig.profit.rates import Rate
from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry
from tests.profit.helpers import FeedServer, prices

ALGORITHMS = "sha256d,groestl,myr-groestl,neoscrypt,scrypt,ethash,kawpow"
EPOCH_OF_5_GIB = 512
SHARES_A_SECOND = 20
STAY = 1.3
"""Seconds. A loss is measured against the old algorithm's rate, which takes a report to know."""


def route(names, switches):
    """Steps that begin and end on the first name, and prefer the pairs that have been taken least."""
    taken, here, shuffled = defaultdict(int), names[0], random.Random(0)
    for step in itertools.count(1):
        others = shuffled.sample([name for name in names if name != here], len(names) - 1)
        there = min(others, key=lambda name: taken[here, name]) if step < switches else names[0]
        if there == here:
            there = others[0]
        taken[here, there] += 1
        yield (here := there)
        if step >= switches and here == names[0]:
            return


def memory_in_use():
    try:
        pynvml.nvmlInit()
        return f"{pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0)).used / 2**20:.1f} MiB"
    except pynvml.NVMLError:
        return "unknown"


def show(title, switches):
    print(f"{title}: seconds lost, by the algorithm switched to")
    for name in dict.fromkeys(event["algorithm"] for event in switches):
        lost = [event["seconds_lost"] for event in switches if event["algorithm"] == name]
        print(f"  {name:12} median {statistics.median(lost):.3f}  worst {max(lost):.3f}  of {len(lost)}")


async def measure(folder, names, switches):
    def favouring(best):
        return prices(**{name: 1.0 if name == best else 1e-20 for name in names})

    async def switch_to(name):
        mark, feed.body = len(rig.events), favouring(name)
        await rig.until(lambda: rig.seen("switched", mark, algorithm=name))
        await asyncio.sleep(STAY)

    async with contextlib.AsyncExitStack() as stack:
        pools = {
            name: await stack.enter_async_context(
                LocalPool(name, epoch=EPOCH_OF_5_GIB if name in ("ethash", "kawpow") else 0, target=2**224)
            )
            for name in names
        }
        feed = await stack.enter_async_context(FeedServer(favouring(names[0])))
        config = {
            "pools": [entry(pool, name=name) for name, pool in pools.items()],
            "devices": [0],
            "profit": {
                "feeds": [{"kind": "file", "url": feed.url, "interval": 0.02}],
                "min_stay": 0,
                "smoothing": 0,
                "benchmark_time": 1.5,
            },
        }
        env = {
            name: str(folder / name) for name in ("HASHRIG_STATE_DIR", "HASHRIG_CACHE_DIR", "CUDA_CACHE_PATH")
        }
        rig = await stack.enter_async_context(Rig(folder, config, env=env, toy=False))
        await rig.until(lambda: len(rig.seen("switched")) == len(names), deadline=600)
        print(rig.seen("using device")[0]["name"])
        show("First loads", rig.seen("switched")[:-1])

        rates = {}
        for name, pool in pools.items():
            (file,) = (folder / "HASHRIG_STATE_DIR" / "rates").glob(f"{name}-*.json")
            rates[name] = Rate.model_validate_json(file.read_text()).rate
            pool.set_difficulty(target=int(2**256 * SHARES_A_SECOND / rates[name]))
        await asyncio.sleep(STAY)

        mark, before, began = len(rig.events), memory_in_use(), time.time()
        for name in route(names, switches):
            await switch_to(name)
        after, ended, made = memory_in_use(), time.time(), rig.seen("switched", mark)
        totals = await rig.stop(*pools.values())

    show("Later switches", made)
    pairs = {(event["was"], event["algorithm"]) for event in made}
    print(f"{len(made)} switches in {ended - began:.0f} s, over {len(pairs)} pairs")
    print(f"Device memory in use: {before} before, {after} after")
    worth = [
        expected_hashes(share.job.target) / rates[name]
        for name, pool in pools.items()
        for share in pool.shares
        if began < share.time < ended
    ]
    noise = sum(seconds**2 for seconds in worth) ** 0.5
    print(f"Lost in all, by the log: {sum(event['seconds_lost'] for event in made):.1f} s")
    print(f"Lost in all, by the pools' accepted shares: {ended - began - sum(worth):.1f} ± {noise:.1f} s")
    print(f"Shares: {totals['found']} found, {totals['accepted']} accepted, the rest {totals['reasons']}")
    print(f"Workers started: {len(rig.seen('worker started'))}")
    for text in dict.fromkeys(
        event["event"] for event in rig.events if event["level"] in ("warning", "error")
    ):
        print(f"Warning: {text}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", default=ALGORITHMS, help="with commas between them")
    parser.add_argument("--switches", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), options.algorithms.split(","), options.switches))


if __name__ == "__main__":
    main()
