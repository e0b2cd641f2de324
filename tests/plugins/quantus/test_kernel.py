import random

import numpy as np
import pytest

from hashrig.algorithm import Limits, PlanError, PlanRequest, Work
from hashrig.algorithm.chance import most_plausible
from hashrig.algorithm.work import MAX_TARGET
from hashrig_plugins.quantus import nonce, partial_matrix, planner
from hashrig_plugins.quantus.constants import FULL_ROUNDS, PARTIAL_ROUNDS, P
from hashrig_plugins.quantus.poseidon2 import add_words, full_layer, partial_layer
from tests.plugins.kernels.trial import Trial, small
from tests.plugins.quantus import reference

PIECE = 5000


@pytest.mark.parametrize("hashes", [2 * PIECE, pytest.param(400 * PIECE, marks=pytest.mark.full)])
def test_no_more_hashes_are_wrong_than_the_plan_declares(hashes):
    """The range crosses from one value of the counter's high half to the next."""
    header, first, wrong = random.Random(1).randbytes(64) + nonce.CENTRED_WORDS, 7 * 2**24 - PIECE, 0
    with Trial(small("quantus"), work=Work(header)) as trial:
        for start in range(first, first + hashes, PIECE):
            hits = trial.searcher.search(trial.works, start, PIECE, MAX_TARGET)
            assert [hit.nonce for hit in hits] == list(range(start, start + PIECE))
            states = reference.absorbed(header[:64], [nonce.last_words(header, hit.nonce) for hit in hits])
            wrong += np.sum(states[:, 0].byteswap() != np.array([hit.prefix for hit in hits], np.uint64))
    print(f"{wrong} of {hashes} hashes are wrong")
    assert wrong <= most_plausible(hashes * trial.plan.false_rate)


@pytest.mark.parametrize("seed", range(3))
def test_the_matrix_and_its_ring_give_the_partial_rounds(seed):
    generator = random.Random(seed)
    outputs = [generator.randrange(2**64) for _ in range(12)]
    state, ring, rows = full_layer(outputs), [0] * 12 + outputs, partial_matrix.rows()

    def product(row):
        return sum(factor * number for factor, number in zip(row, [*ring, 1], strict=True)) % P

    for index, constant in enumerate(PARTIAL_ROUNDS):
        sbox_input = product(rows[index])
        assert sbox_input == (state[0] + constant) % P
        assert not any(rows[index][2 * index : 12])  # The kernel passes over steps that are still empty.
        place = 2 * index % 24
        ring[place : place + 2] = sbox_input, sbox_input**7 % P
        state = partial_layer([sbox_input**7, *state[1:]])
    assert list(map(product, rows[22:])) == [x % P for x in add_words(state, FULL_ROUNDS[4])]


def plan_on(capability, **tuning):
    vendor = "nvidia" if capability[0] else "amd"
    limits = Limits(2**30, 2**30, 49152, 1024, 8, vendor=vendor, compute_capability=capability)
    return planner.plan(PlanRequest(limits, tuning))


@pytest.mark.parametrize(
    ("capability", "path"),
    [((0, 0), "fast"), ((6, 1), "scalar"), ((7, 5), "scalar"), ((8, 0), "mma"), ((12, 0), "mma")],
)
def test_only_cards_with_matrix_units_get_that_path(capability, path):
    plan = plan_on(capability)
    assert (plan.tuning["path"], bool(plan.setup)) == (path, path == "mma")
    assert not plan_on(capability, path="portable").setup


def test_the_matrix_path_is_refused_on_an_older_card():
    with pytest.raises(PlanError, match="cannot run the path mma"):
        plan_on((7, 5), path="mma")
