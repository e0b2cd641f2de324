import random

import pytest

from hashrig.algorithm.registry import Registry
from hashrig.algorithm.work import expected_hashes
from hashrig.testing.pool.difficulty import VariableDifficulty, starting_target


@pytest.mark.parametrize(
    ("name", "speed"),
    [("neoscrypt", 2e3), ("neoscrypt", 1e7), ("sha256d", 2e6), ("sha256d", 9e9), ("ethash", 3e8)],
)
def test_any_miner_settles_near_the_share_rate(name, speed):
    """A simulated miner that compiles for 20 s, and hears of each new target 20 ms late."""
    chance, step = random.Random(1), 0.02
    variable = VariableDifficulty(starting_target(Registry().algorithm(name)), share_rate=1, now=0)
    shares, due = [], chance.expovariate(1)
    for tick in range(int(140 / step)):
        now, target = tick * step, variable.target
        due -= step * speed / expected_hashes(target) if now >= 20 else 0
        while due <= 0:
            due += chance.expovariate(1)
            shares.append(now)
            variable.count_share(target, now)
            variable.retarget(now)
        variable.retarget(now)
    assert shares[0] < 22
    assert len(shares) < 2000
    assert 50 < sum(time >= 40 for time in shares) < 200


def test_a_miner_that_is_too_slow_gets_easier_work():
    variable = VariableDifficulty(2**200, share_rate=1, now=0)
    for second in range(100):
        variable.retarget(second)
    assert variable.target == 2**204
