"""What a device says it computed, and the host's judgement of it. Plain data, so it crosses processes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hashrig.algorithm.chance import most_plausible
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.work import INVALID, Digest, Work, prefix, weighted


@dataclass(frozen=True)
class Hit:
    """A nonce that a kernel reported, with the top `prefix_bits` of the hash that it got."""

    work: Work
    nonce: int
    prefix: int
    prefix_bits: int
    header_index: int = 0
    """Which of the batch's headers `work` is."""
    weight: int = 1
    false_rate: float = 0.0
    """Both are those of the plan that found it."""

    def claims(self, target: int) -> bool:
        """Whether the hash meets the target as far as the kernel can tell."""
        return self.prefix <= prefix(weighted(target, self.weight))

    def agrees_with(self, digest: Digest) -> bool:
        """Whether the kernel computed this digest. Whether it is a share depends on all 256 bits."""
        return (self.prefix, self.weight) == (prefix(digest.value, self.prefix_bits), digest.weight)

    def mismatch(self, digest: Digest) -> str:
        where = f"header {self.work.header.hex()} nonce {self.nonce:#x}"
        if digest == INVALID:
            return f"{where}: the kernel's solution {self.work.solution.hex()} is none"
        if digest.weight != self.weight:
            return f"{where}: the plan's weight is {self.weight}, the checker's is {digest.weight}"
        kernel = f"{self.prefix:016x}"[: self.prefix_bits // 4]
        return f"{where}: the kernel's hash starts {kernel}, the right one is {digest.value:064x}"


def mismatches(hits: Sequence[Hit], digest_of: Callable[[Work, int], Digest]) -> list[str]:
    """How hits differ from the host's hashes. It is empty if no more differ than their plan declares."""
    digests = ((hit, digest_of(hit.work, hit.nonce)) for hit in hits)
    wrong = [hit.mismatch(digest) for hit, digest in digests if not hit.agrees_with(digest)]
    return wrong if len(wrong) > most_plausible(sum(hit.false_rate for hit in hits)) else []


@dataclass(frozen=True)
class Evidence:
    """Hashes and dataset items from a device, for the host to recompute."""

    epoch: int
    hits: tuple[Hit, ...]
    items: tuple[tuple[int, bytes], ...] = ()

    def faults(self, host: HostHasher) -> list[str]:
        """Every way in which the device differs from the host. Empty means that it agrees."""
        faults = []
        dataset, cache = host.algorithm.dataset, host.cache(self.epoch)
        if dataset and cache:
            faults += [
                f"dataset item {index} (at byte {index * dataset.item_bytes}) differs from the host's"
                for index, data in self.items
                if data != dataset.item(cache, index)
            ]
        return faults + mismatches(self.hits, host.hash)
