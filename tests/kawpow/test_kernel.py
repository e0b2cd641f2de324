"""What a GPU runs by default and a CPU does not: the table in local memory, and two chains at once."""

from hashrig.algorithm import Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.loading import load
from tests.kernels.trial import device
from tests.pools.helpers import algorithm


def test_it_agrees_with_the_checker_where_the_nonce_carries():
    kawpow, work = algorithm("kawpow"), Work(bytes(range(32)), 0, 4487775)
    host, nonces = HostHasher(kawpow), range(2**32 - 20, 2**32 + 20)
    searcher = load(device(), kawpow, work, Choices({"chains": 2, "table": "local"}), cache=host.cache(0))
    hits = searcher.search([work], nonces.start, len(nonces), MAX_TARGET)
    searcher.close()
    assert sorted(hit.nonce for hit in hits) == list(nonces)
    assert all(hit.agrees_with(host.hash(work, hit.nonce)) for hit in hits)
