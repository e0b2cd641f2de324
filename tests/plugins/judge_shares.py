"""Judges the shares that the engine's benchmark kept: `python -m tests.plugins.judge_shares --help`.

The judges share no code with the plugins, and need no GPU. They are plain Python, so a real light cache takes
them minutes.
"""

import argparse
import pickle
import struct
import sys
from pathlib import Path

from hashrig.algorithm import INVALID, Digest
from tests.plugins.autolykos2 import judge as autolykos2
from tests.plugins.cuckaroo29 import judge as cuckaroo29
from tests.plugins.octopus import judge as octopus
from tests.plugins.progpow import judge as progpow
from tests.plugins.xelishashv3 import judge as xelishashv3


def judges(small):
    """By algorithm, a function from work and nonce to the digest."""

    def cycle(work, nonce):
        edges = [edge for (edge,) in struct.iter_unpack("<I", work.solution)]
        value = cuckaroo29.proof_hash(work.header, nonce.to_bytes(8), edges, 15 if small else 29)
        return INVALID if value is None else Digest(value, work.solution)

    def xelis(work, nonce):
        data = work.header[:40] + nonce.to_bytes(8) + work.header[40:]
        return Digest(xelishashv3.pow_hash(data, 640 if small else 67968))

    return {
        "cuckaroo29": cycle,
        "xelishashv3": xelis,
        "autolykos2": autolykos2.small_judge if small else autolykos2.real_judge,
        "octopus": octopus.small_judge if small else octopus.real_judge,
        **{name: (progpow.small_judge if small else progpow.real_judge)(name) for name in progpow.COINS},
    }


def is_valid(judge, work, nonce, digest, target):
    return judge(work, nonce) == digest and digest.value <= target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="pickles from your own run with --keep")
    parser.add_argument("--small", action="store_true", help="they were mined on a CPU, at the small setting")
    options = parser.parse_args()
    by_name, all_valid = judges(options.small), True
    if unknown := [file.stem for file in options.files if file.stem not in by_name]:
        parser.error(f"there is no judge for {unknown[0]}, only for {', '.join(by_name)}")
    for file in options.files:
        verdicts = [is_valid(by_name[file.stem], *share) for share in pickle.loads(file.read_bytes())]
        print(f"{file.stem}: {sum(verdicts)} of {len(verdicts)} shares are valid", flush=True)
        all_valid &= bool(verdicts) and all(verdicts)
    return 0 if all_valid else 1


if __name__ == "__main__":
    sys.exit(main())
