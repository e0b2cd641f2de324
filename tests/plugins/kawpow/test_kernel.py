"""What a GPU runs by default and a CPU does not, and the tuning that it has stored."""

import json

from hashrig.algorithm import Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.runtime import tuned
from hashrig.devices.runtime.loading import load
from hashrig.devices.runtime.planning import plan_spec
from tests.plugins.kernels.trial import device
from tests.pools.helpers import algorithm


def test_it_agrees_with_the_checker_where_the_nonce_carries():
    kawpow, work = algorithm("kawpow"), Work(bytes(range(32)), 0, 4487775)
    host, nonces = HostHasher(kawpow), range(2**32 - 20, 2**32 + 20)
    searcher = load(device(), kawpow, work, Choices({"chains": 2, "table": "local"}), cache=host.cache(0))
    hits = searcher.search([work], nonces.start, len(nonces), MAX_TARGET)
    searcher.close()
    assert sorted(hit.nonce for hit in hits) == list(nonces)
    assert all(hit.agrees_with(host.hash(work, hit.nonce)) for hit in hits)


def test_tuning_from_before_the_kernel_was_shared_still_applies():
    info, kawpow, notices = device().info, algorithm("kawpow"), []
    spec = plan_spec(kawpow, info.limits, Work(bytes(32)), Choices())
    file = tuned.save(info, spec, {"chains": 2}, 1e6)
    released = "6058f112e271c39fe876f47e44a823d2ed540ee8ceaf2348471bee6422d8c6d5"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"source": released}))
    best, _ = tuned.apply(info, spec, Choices(), notices.append)
    file.unlink()
    assert (best.request.tuning, notices) == ({"chains": 2}, [])
