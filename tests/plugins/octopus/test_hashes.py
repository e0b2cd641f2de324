import random
import struct

import numpy as np
import pytest

from hashrig.algorithm import Work, read_vectors
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.work import MAX_TARGET
from hashrig_plugins.octopus.points import PRIME, parameters
from tests.plugins.kernels.trial import Trial
from tests.plugins.octopus.judge import octopus, remap, small_judge
from tests.plugins.sparse import assert_kernel_finds
from tests.pools.helpers import algorithm
from tests.support import shared_file, shared_json

REAL, SMALL = algorithm("octopus", small=False), algorithm("octopus")


REFUSED_C = struct.pack("<4Q", 0, 4, 247720, 12345)
"""A header whose first three words give b^2 = 4ac, so that c is drawn again."""


def test_mainnet_parameters_and_sizes():
    for vector in shared_json("vectors/octopus.json")["vectors"]:
        assert list(parameters(bytes.fromhex(vector["header_hash"]))) == vector["abcw"]
        epoch = REAL.dataset.epoch(REAL.dataset.epoch_at(vector["height"]))
        got = epoch.number, epoch.seed.hex(), epoch.cache_bytes, epoch.dataset_bytes
        assert got == tuple(vector[key] for key in ("epoch", "seed_hash", "cache_bytes", "dataset_bytes"))


@pytest.mark.full
def test_every_shared_vector():
    host, (_, answers) = HostHasher(REAL), read_vectors(shared_file("vectors/octopus.json"))
    assert [host.answer_fault(answer) for answer in answers] == [None] * 6


@pytest.mark.full
def test_the_judge_and_the_kernel_at_a_real_size():
    answer, reads = REAL.known_answers[-1], []
    light = HostHasher(REAL).cache(answer.work.epoch)
    words, pages = np.frombuffer(light.data, "<u4").reshape(-1, 16), light.epoch.dataset_bytes // 256
    assert octopus(answer.work.header, answer.nonce, words, pages, reads) == answer.digest
    assert_kernel_finds(REAL, answer, reads)


def test_the_checker_agrees_with_the_judge_on_random_work():
    chance, host = random.Random(1), HostHasher(SMALL)
    a, b, c = map(remap, struct.unpack("<3Q8x", REFUSED_C))
    assert (b * b - 4 * a * c) % PRIME == 0
    for header in REFUSED_C, chance.randbytes(32), chance.randbytes(32):
        height, nonce = chance.randrange(2**28), chance.getrandbits(64)
        work = Work(header, height >> 19, height)
        assert host.hash(work, nonce) == small_judge(work, nonce)


def test_the_transforms_agree_with_horners_rule_for_any_job():
    chance = random.Random(2)
    headers = [bytes(32), b"\xff" * 32, REFUSED_C]
    with Trial(SMALL) as trial:
        for header in headers + [chance.randbytes(32) for _ in range(40)]:
            assert len(trial.search(Work(header), chance.getrandbits(63), 3, MAX_TARGET)) == 3
