import itertools
import random

import pytest

from hashrig.algorithm import Work
from hashrig_plugins.qhash.checker import REFUSED, check
from hashrig_plugins.qhash.rules import Rules, rules_of
from tests.plugins.qhash import simulation
from tests.pools.helpers import algorithm
from tests.support import hashrig, shared_file

ODD_ANGLES, EIGHT_ZEROS = 1758762000, 1754220531


def work_at(time):
    return Work(random.Random(time).randbytes(68) + time.to_bytes(4, "little") + bytes(4))


@pytest.mark.parametrize("answer", algorithm("qhash").known_answers, ids=lambda answer: answer.name)
def test_a_known_answer_is_the_simulations_and_is_safe_in_single_precision(answer):
    """Devices differ in their rounding errors, and a card that misses a known answer does not mine."""
    assert simulation.judge(answer.work, answer.nonce) == answer.digest
    values = simulation.scaled_expectations(answer.work.header + answer.nonce.to_bytes(4, "little"))
    assert min(abs(values % 1 - 0.5)) > 0.01


def test_selftest_reads_the_published_vectors():
    result = hashrig("selftest", "--vectors", shared_file("vectors/qhash.json"))
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Qubitcoin block 5000" in result.stdout


@pytest.mark.parametrize("time", [0, EIGHT_ZEROS - 1, EIGHT_ZEROS, ODD_ANGLES - 1, ODD_ANGLES, 2**32 - 1])
def test_the_closed_form_is_the_simulation(time):
    work = work_at(time)
    refused = (n for n in range(200) if check(work, n, None).value == REFUSED)
    nonces = [0, 1, 2**32 - 1, *itertools.islice(refused, 1)]
    assert len(nonces) == (4 if time else 3)
    assert [check(work, n, None) for n in nonces] == [simulation.judge(work, n) for n in nonces]


@pytest.mark.parametrize(
    ("time", "before", "after"),
    [
        (1753105444, Rules(0, 33), Rules(0, 32)),
        (1753305380, Rules(0, 32), Rules(0, 24)),
        (EIGHT_ZEROS, Rules(0, 24), Rules(0, 8)),
        (ODD_ANGLES, Rules(0, 8), Rules(1, 8)),
    ],
)
def test_each_rule_starts_at_its_own_second(time, before, after):
    assert (rules_of(work_at(time - 1).header), rules_of(work_at(time).header)) == (before, after)
