"""The forks' parameters, checkers and kernels."""

import random

import pytest

from hashrig.algorithm import Limits, Work, read_vectors
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.devices.runtime import loading
from hashrig.devices.runtime.planning import plan_spec
from tests.plugins.kernels.trial import Trial
from tests.plugins.progpow.judge import FORKS, epoch_of, reads_of, small_judge
from tests.plugins.sparse import assert_kernel_finds
from tests.pools.helpers import algorithm
from tests.support import shared_file, shared_json


@pytest.mark.parametrize("name", FORKS)
def test_heights_give_the_seeds_and_sizes_of_mainnet(name):
    dataset = algorithm(name, small=False).dataset
    for vector in shared_json(f"vectors/{name}.json")["vectors"]:
        epoch = dataset.epoch(dataset.epoch_at(vector["height"]))
        got = epoch.number, epoch.seed.hex(), epoch.cache_bytes, epoch.dataset_bytes
        assert got == tuple(vector[key] for key in ("epoch", "seed_hash", "cache_bytes", "dataset_bytes"))


@pytest.mark.full
@pytest.mark.parametrize("name", FORKS)
def test_every_shared_vector(name):
    host, (_, answers) = (
        HostHasher(algorithm(name, small=False)),
        read_vectors(shared_file(f"vectors/{name}.json")),
    )
    assert [host.answer_fault(answer) for answer in answers] == [None] * len(answers)


@pytest.mark.full
@pytest.mark.parametrize("name", FORKS)
def test_the_judge_and_the_kernel_at_a_real_size(name):
    real = algorithm(name, small=False)
    answer = real.known_answers[-1]
    assert_kernel_finds(real, answer, reads_of(name, answer, HostHasher(real).cache(answer.work.epoch)))


@pytest.mark.parametrize("name", FORKS)
def test_the_checker_agrees_with_the_judge_on_random_work(name):
    chance, host, judge = random.Random(name), HostHasher(algorithm(name)), small_judge(name)
    for height in chance.randrange(10**5), chance.randrange(1_205_100, 3_000_000):
        work, nonce = Work(chance.randbytes(32), epoch_of(name, height), height), chance.getrandbits(64)
        assert host.hash(work, nonce) == judge(work, nonce)


@pytest.mark.parametrize("name", ["progpowz", "meowpow"])
def test_a_gpus_kernel_agrees_with_the_checker(name):
    """These two differ from KawPow in more than their constants."""
    with Trial(
        algorithm(name), {"chains": 2, "table": "local"}, work=Work(bytes(range(32)), 0, 777)
    ) as trial:
        assert len(trial.shares(2**32 - 20, 40)) == 40


def test_firos_dataset_stops_changing_and_outgrows_no_card():
    firopow = algorithm("firopow", small=False)
    assert [firopow.dataset.epoch_at(height) for height in (1_205_099, 1_205_100, 2**31)] == [926, 650, 650]
    epoch = firopow.dataset.epoch(650)
    just_enough = Limits(*[epoch.dataset_bytes + epoch.cache_bytes] * 2)
    for height, warning in (845_000, "after 0 more epochs"), (1_300_000, None):
        work = Work(bytes(32), 650, height)
        assert loading._outgrown(plan_spec(firopow, just_enough, work, Choices()), work) == warning
