"""How many cycles the first card finds: `python -m tests.plugins.cuckaroo29.yield_benchmark --help`.

The graphs are those of TARI.Miner's fixed run, in which it finds 110 cycles: the mining hash is the bytes 0
to 31, and the nonces are 0 to 4,199. Each cycle is judged by code that shares nothing with the plugin.
"""

import argparse
import sys
import time

from hashrig.algorithm import INVALID, Work
from hashrig.algorithm.work import MAX_TARGET
from tests.plugins.judge_shares import judges
from tests.plugins.kernels.trial import Trial
from tests.pools.helpers import algorithm

WORK = Work(bytes(range(32)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=4200)
    parser.add_argument("--small", action="store_true", help="with small graphs, to rehearse on a CPU")
    options = parser.parse_args()
    with Trial(algorithm("cuckaroo29", small=options.small), work=WORK) as trial:
        print(f"{trial.device.info.name}, {dict(trial.plan.tuning)}", flush=True)
        trial.searcher.search([WORK], 0, 1, MAX_TARGET)  # Some drivers compile at the first launch.
        start = time.perf_counter()
        hits = trial.searcher.search([WORK], 0, options.graphs, MAX_TARGET)
        rate = options.graphs / (time.perf_counter() - start)
    judge = judges(options.small)["cuckaroo29"]
    cycles = {(hit.nonce, hit.work.solution) for hit in hits if judge(hit.work, hit.nonce) != INVALID}
    print(f"{len(cycles)} cycles in {options.graphs} graphs, at {rate:.1f} g/s with one batch in flight")
    print(f"{len(hits) - len(cycles)} more were false or repeated")
    print("Nonces:", *sorted(nonce for nonce, _ in cycles))
    return 0 if len(cycles) == len(hits) else 1


if __name__ == "__main__":
    sys.exit(main())
