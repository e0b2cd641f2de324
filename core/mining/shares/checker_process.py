"""The process that hashes on the host. Only it imports compiled checkers, and it never builds a cache."""

import threading
import time
from functools import partial

from hashrig.algorithm.dataset import Cache, Dataset
from hashrig.algorithm.host import HostHasher, stored_cache
from hashrig.errors import describe_error
from hashrig.mining.messages import AlgorithmSpec, CacheBytes, CheckEvidence, Hash, Loading, NeedCache
from hashrig.process.channel import Alive, Answer, Channel, connect

_HEARTBEAT = 0.5
_LONGEST_ANSWER = 300.0


class _CacheMissing(Exception):
    def __init__(self, need: NeedCache) -> None:
        self.need = need


class _Checker:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._hashers: dict[AlgorithmSpec, HostHasher] = {}
        self._warm: set[tuple[AlgorithmSpec, type]] = set()
        self._given: dict[NeedCache, bytes] = {}
        self._busy_since: float | None = None

    def run(self) -> None:
        threading.Thread(target=self._send_heartbeats, daemon=True).start()
        while True:
            match self._channel.receive():
                case CacheBytes(need, data):
                    self._given[need] = data
                case Hash() | CheckEvidence() as question:
                    self._busy_since = time.monotonic()
                    self._channel.send(self._answer(question))
                    self._busy_since = None

    def _send_heartbeats(self) -> None:
        """They go on during a long first compilation, and stop if a checker never returns."""
        while True:
            since = self._busy_since
            if since is None or time.monotonic() - since < _LONGEST_ANSWER:
                self._channel.send(Alive())
            time.sleep(_HEARTBEAT)

    def _answer(self, question: Hash | CheckEvidence) -> Answer:
        spec = question.algorithm
        if (spec, type(question)) not in self._warm:
            self._channel.send(Loading("checker", 0.0))
        try:
            if spec not in self._hashers:
                self._hashers[spec] = HostHasher(spec.load(), partial(self._cache, spec))
            host = self._hashers[spec]
            if isinstance(question, Hash):
                answer = Answer(host.hash(question.work, question.nonce))
            else:
                if (spec, CheckEvidence) not in self._warm:
                    host.self_test()
                answer = Answer(question.evidence.faults(host))
        except _CacheMissing as missing:
            return Answer(missing.need)
        except Exception as error:
            return Answer(None, f"the {spec.name} checker failed: {describe_error(error)}")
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
    _Checker(connect()).run()
