"""What a device says it computed, and the host's judgement of it. Plain data, so it crosses processes."""

from dataclasses import dataclass

from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.work import Digest, Work, prefix


@dataclass(frozen=True)
class Hit:
    """A nonce that a kernel reported, with the top `prefix_bits` of the hash that it got."""

    work: Work
    nonce: int
    prefix: int
    prefix_bits: int
    header_index: int = 0
    """Which of the batch's headers `work` is."""

    def agrees_with(self, digest: Digest) -> bool:
        """False is a hardware error. True does not make it a share: that takes all 256 bits."""
        return self.prefix == prefix(digest.value, self.prefix_bits)

    def mismatch(self, digest: Digest) -> str:
        kernel = f"{self.prefix:016x}"[: self.prefix_bits // 4]
        return (
            f"header {self.work.header.hex()} nonce {self.nonce:#x}: "
            f"the kernel's hash starts {kernel}, the right one is {digest.value:064x}"
        )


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
        for hit in self.hits:
            digest = host.hash(hit.work, hit.nonce)
            if not hit.agrees_with(digest):
                faults.append(hit.mismatch(digest))
        return faults
