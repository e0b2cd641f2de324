"""The process that hashes on the host. It alone pays for compiled checkers, and it never builds a cache."""

import threading
import time
from functools import partial

from hashrig.algorithm.dataset import Cache, Dataset
from hashrig.algorithm.host import HostHasher, stored_cache
from hashrig.mining.link import Link
from hashrig.mining.messages import AlgorithmSpec, Alive, Answer, CacheBytes, Hash, Judge, Loading, NeedCache

_BEAT = 0.5
_LONGEST_ANSWER = 300.0


class _CacheMissing(Exception):
    def __init__(self, need: NeedCache) -> None:
        self.need = need


class _Checker:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._hashers: dict[AlgorithmSpec, HostHasher] = {}
        self._warm: set[tuple[AlgorithmSpec, type]] = set()
        self._given: dict[NeedCache, bytes] = {}
        self._busy_since: float | None = None

    def run(self) -> None:
        threading.Thread(target=self._beat, daemon=True).start()
        while True:
            match self._link.receive():
                case CacheBytes(need, data):
                    self._given[need] = data
                case Hash() | Judge() as question:
                    self._busy_since = time.monotonic()
                    self._link.send(self._answer(question))
                    self._busy_since = None

    def _beat(self) -> None:
        """A first compilation is long, and no fault; a checker that never returns is one."""
        while True:
            since = self._busy_since
            if since is None or time.monotonic() - since < _LONGEST_ANSWER:
                self._link.send(Alive())
            time.sleep(_BEAT)

    def _answer(self, question: Hash | Judge) -> Answer:
        spec = question.algorithm
        if (spec, type(question)) not in self._warm:
            self._link.send(Loading("checker", 0.0))
        try:
            if spec not in self._hashers:
                self._hashers[spec] = HostHasher(spec.load(), partial(self._cache, spec))
            host = self._hashers[spec]
            answer = Answer(
                host.hash(question.work, question.nonce)
                if isinstance(question, Hash)
                else question.evidence.faults(host)
            )
        except _CacheMissing as missing:
            return Answer(missing.need)
        except Exception as error:
            return Answer(None, f"the {spec.name} checker failed: {type(error).__name__}: {error}")
        self._warm.add((spec, type(question)))
        return answer

    def _cache(self, spec: AlgorithmSpec, dataset: Dataset, epoch: int) -> Cache:
        need = NeedCache(spec, epoch)
        if data := self._given.pop(need, None):
            return Cache(dataset.epoch(epoch), data)
        if cache := stored_cache(dataset, epoch):
            return cache
        raise _CacheMissing(need)


if __name__ == "__main__":
    _Checker(Link.to_supervisor()).run()
