import pytest

from hashrig.algorithm import read_vectors
from hashrig.algorithm.host import HostHasher
from tests.pools.helpers import algorithm
from tests.support import shared_file, shared_json

KAWPOW = algorithm("kawpow", small=False)


def test_its_own_known_answer():
    (answer,) = KAWPOW.known_answers
    assert HostHasher(KAWPOW).hash(answer.work, answer.nonce) == answer.digest


def test_mainnet_blocks_of_several_periods():
    _, answers = read_vectors(shared_file("vectors/kawpow.json"))
    host = HostHasher(KAWPOW)
    assert len({KAWPOW.period(answer.work) for answer in answers}) > 2
    assert [host.hash(answer.work, answer.nonce) for answer in answers] == [a.digest for a in answers]


def test_heights_give_the_epochs_and_seeds_of_mainnet():
    for vector in shared_json("vectors/kawpow.json")["vectors"]:
        epoch = KAWPOW.dataset.epoch(vector["height"] // KAWPOW.dataset.epoch_blocks)
        assert (epoch.number, epoch.seed.hex()) == (vector["epoch"], vector["seed_hash"])


def test_it_needs_a_cache():
    with pytest.raises(ValueError, match="cache"):
        KAWPOW.checker(KAWPOW.known_answers[0].work, 0, None)
