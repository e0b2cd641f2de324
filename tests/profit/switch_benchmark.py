"""What switching costs on the first card: `python -m tests.profit.switch_benchmark --help`.

`hashrig run` starts with every cache empty, and measures each algorithm once: those are the first loads.
Then a local feed leads it through every ordered pair, again and again. Datasets have the size that `hashrig
bench` uses, and that command times their building afterwards.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import math
import random
import statistics
import tempfile
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import psutil
import pynvml

from hashrig.algorithm.registry import installed_plugins
from hashrig.profit.history.rates import Rate
from hashrig.testing.pool import LocalPool
from hashrig.text import format_rate
from tests.mining.rig import Rig, entry
from tests.profit.helpers import FeedServer, prices
from tests.support import hashrig

ALGORITHMS = "sha256d,groestl,myr-groestl,neoscrypt,scrypt,ethash,kawpow"
EPOCH_OF_5_GIB = 512
SHARES_A_SECOND, PROOFS_A_SECOND = 20, 2
NO_SHARES = 2**200
"""The target until the rates are known. Pearl meets it every few minutes on the fastest card."""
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


def memory_in_use(rig):
    worker, supervisor = (
        psutil.Process(pid).memory_info().rss / 2**20
        for pid in (rig.seen("worker started")[-1]["pid"], rig.process.pid)
    )
    try:
        pynvml.nvmlInit()
        device = f"{pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0)).used / 2**20:.1f}"
    except pynvml.NVMLError:
        device = "unknown"
    return f"device {device}, worker {worker:.1f}, supervisor {supervisor:.1f} MiB"


def epoch_of(algorithm, small):
    if small or not algorithm.dataset:
        return 0
    return algorithm.dataset.usual_epoch or EPOCH_OF_5_GIB


def target_for(algorithm, rate):
    """A proof takes the host a while to check, so a solver gets fewer shares."""
    shares = PROOFS_A_SECOND if algorithm.solutions else SHARES_A_SECOND
    return min(int(2**256 * shares / (rate * algorithm.format.results_per_hash)), 2**256 - 1)


def build_seconds(algorithm, epoch, env):
    if not algorithm.dataset:
        return 0
    done = hashrig(
        "bench", "-a", algorithm.name, "-d", 0, "--epoch", epoch, "--seconds", 0.1, "--json", env=env
    )
    return json.loads(done.stdout)["results"][0]["dataset_seconds"]


def show(title, switches, builds=None):
    print(f"{title}: seconds lost, by the algorithm switched to")
    for name in dict.fromkeys(event["algorithm"] for event in switches):
        lost = [event.get("seconds_lost") for event in switches if event["algorithm"] == name]
        if not (timed := [seconds for seconds in lost if seconds is not None]):
            print(f"  {name:12} none of {len(lost)} was timed")
            continue
        line = f"median {statistics.median(timed):.3f}  worst {max(timed):.3f}  of {len(timed)}"
        if len(timed) < len(lost):
            line += f", and {len(lost) - len(timed)} not timed"
        if builds and builds[name]:
            line += f"  dataset {builds[name]:.3f}  worst beyond it {max(timed) - builds[name]:.3f}"
        print(f"  {name:12} {line}")


def compare_with_shares(switches, began, ended, worth):
    """`worth` has each algorithm's accepted shares, in seconds. A stay includes the switch that ends it."""
    stayed, logged, since = defaultdict(float), defaultdict(float), began
    for event in switches:
        moment = datetime.fromisoformat(event["timestamp"]).timestamp()
        stayed[event["was"]] += moment - since
        logged[event["was"]] += event.get("seconds_lost", 0)
        since = moment
    stayed[switches[-1]["algorithm"]] += ended - since
    rows = {name: (stayed[name], logged[name], shares) for name, shares in worth.items()}
    rows["all"] = ended - began, sum(logged.values()), list(itertools.chain(*worth.values()))
    print("Seconds lost, by the algorithm that was mining")
    for name, (seconds, by_log, shares) in rows.items():
        by_shares = f"{seconds - sum(shares):.1f} ± {math.hypot(*shares):.1f}"
        print(f"  {name:12} of {seconds:.1f}: {by_log:.1f} by the log, {by_shares} by the accepted shares")


async def measure(folder, names, switches, small):
    algorithms = {algorithm.name: algorithm for algorithm in map(installed_plugins().algorithm, names)}
    names, epochs = list(algorithms), {name: epoch_of(each, small) for name, each in algorithms.items()}
    settings = {
        name: dict(each.settings.small) for name, each in algorithms.items() if small and each.settings
    }

    def favouring(best):
        return prices(**{name: 1.0 if name == best else 1e-20 for name in names})

    async def switch_to(name):
        mark, feed.body = len(rig.events), favouring(name)
        await rig.until(lambda: rig.seen("switched", mark, algorithm=name))
        await asyncio.sleep(STAY)

    async with contextlib.AsyncExitStack() as stack:
        pools = {
            name: await stack.enter_async_context(
                LocalPool(name, settings=settings.get(name), epoch=epochs[name], target=NO_SHARES)
            )
            for name in names
        }
        feed = await stack.enter_async_context(FeedServer(favouring(names[0])))
        config = {
            "pools": [entry(pool, name=name) for name, pool in pools.items()],
            "devices": [0],
            "algorithms": settings,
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
        await rig.until(lambda: len(rig.seen("rate measured")) == len(names), deadline=600)
        await rig.until(lambda: rig.seen("switched")[-1]["algorithm"] == names[0])
        print(rig.seen("using device")[0]["name"])
        show("First loads", rig.seen("switched")[:-1])

        rates = {}
        for name, pool in pools.items():
            (file,) = (folder / "HASHRIG_STATE_DIR" / "rates").glob(f"{name}-*.json")
            rates[name] = Rate.model_validate_json(file.read_text()).rate
            pool.set_difficulty(target=target_for(algorithms[name], rates[name]))
        await asyncio.sleep(STAY)

        mark, memory, began = len(rig.events), {0: memory_in_use(rig)}, time.time()
        for count, name in enumerate(route(names, switches), 1):
            await switch_to(name)
            if name == names[0]:
                memory[count] = memory_in_use(rig)
        ended, made = time.time(), rig.seen("switched", mark)
        totals = await rig.stop(*pools.values())

    builds = {
        name: await asyncio.to_thread(build_seconds, algorithms[name], epochs[name], env) for name in names
    }
    show("Later switches", made, builds)
    pairs = {(event["was"], event["algorithm"]) for event in made}
    print(f"{len(made)} switches in {ended - began:.0f} s, over {len(pairs)} pairs")
    for count, in_use in memory.items():
        print(f"Memory on {names[0]} after {count:3} switches: {in_use}")
    worth = {
        name: [
            algorithms[name].format.hashes_per_share(share.job.target) / rates[name]
            for share in pool.shares
            if began < share.time < ended
        ]
        for name, pool in pools.items()
    }
    for name, pool in pools.items():
        print(f"  {name:12} {format_rate(rates[name], algorithms[name].format.unit)}, {pool.accepted} shares")
    compare_with_shares(made, began, ended, worth)
    print(f"Shares: {totals['found']} found, {totals['accepted']} accepted, the rest {totals['reasons']}")
    print(f"Workers started: {len(rig.seen('worker started'))}")
    warnings = (event for event in rig.events if event["level"] in ("warning", "error"))
    for text in dict.fromkeys(f"{event['event']} {event.get('reason', '')}" for event in warnings):
        print(f"Warning: {text}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", default=ALGORITHMS, help="with commas between them")
    parser.add_argument("--switches", type=int, default=100)
    parser.add_argument("--small", action="store_true", help="with small datasets, to rehearse on a CPU")
    options = parser.parse_args()
    if len(set(options.algorithms.split(","))) < 2:
        parser.error("--algorithms needs at least two")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), options.algorithms.split(","), options.switches, options.small))


if __name__ == "__main__":
    main()
