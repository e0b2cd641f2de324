"""The datasets of other epochs that a worker keeps loaded beside the one that it mines."""

from hashrig.algorithm.work import Work
from hashrig.devices.runtime.planning import memory_of
from hashrig.devices.runtime.searcher import Searcher

MOST_SPARES = 2


class Spares:
    """Searchers that differ from the mining one only in their epoch. The one unused longest goes first."""

    def __init__(self) -> None:
        self._searchers: list[Searcher] = []

    def serves(self, work: Work) -> bool:
        return any(searcher.serves(work) for searcher in self._searchers)

    def add(self, searcher: Searcher) -> None:
        self._searchers.append(searcher)

    def take(self, work: Work) -> Searcher | None:
        found = next((searcher for searcher in self._searchers if searcher.serves(work)), None)
        if found:
            self._searchers.remove(found)
        return found

    def trim(self, memory: int, count: int = MOST_SPARES) -> None:
        """Unload searchers until at most `count` are left, and they take at most `memory` bytes."""
        held = self._searchers
        while held and (len(held) > count or sum(memory_of(searcher.plan) for searcher in held) > memory):
            held.pop(0).close()

    def clear(self) -> None:
        self.trim(0, 0)
