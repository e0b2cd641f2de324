"""Kernel plus host check must find exactly what the checker finds alone."""

from dataclasses import replace

from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.runtime.batch import HIT_CAPACITY
from hashrig.testing.conformance.kernel import LoadedKernel
from hashrig.testing.conformance.verdict import require

_FIRST = 0x7FFFFF35
"""Ranges from here cross the sign bit of a 32-bit nonce."""


def _first(kernel: LoadedKernel) -> int:
    return _FIRST >> max(0, 32 - kernel.algorithm.format.nonce_bits)


def known_answers(kernel: LoadedKernel) -> None:
    """Each answer is found at either end of a large batch. A small dataset has only the checker."""
    gpu, end = kernel.device.info.kind == "gpu", 1 << kernel.algorithm.format.nonce_bits
    count = min(kernel.plan.max_batch, end, (1 << 24) + 3 if gpu else kernel.count)
    own = [(a.work, a.nonce) for a in kernel.searcher.known_answers()]
    for work, nonce in own or [(kernel.work, end // 2)]:
        digest = kernel.digest(work, nonce)
        size = min(count, max(kernel.count, 16 * MAX_TARGET // (digest.value + 1)))
        for wanted in (nonce, nonce - size + 1):
            first = min(max(0, wanted), end - size)
            hits = kernel.searcher.start(kernel.searcher.versions(work), first, size, digest.value).hits()
            found = [hit for hit in hits if (hit.work, hit.nonce) == (work, nonce)]
            kernel.confirm(found)
            require(
                found,
                f"header {work.header.hex()} nonce {nonce:#x} was missed in {size} nonces from {first:#x}: "
                f"its hash is {digest.value:064x}",
            )


def hits_over_a_range(kernel: LoadedKernel) -> None:
    kernel.shares(_first(kernel), kernel.count, MAX_TARGET // 32)


def short_ranges(kernel: LoadedKernel) -> None:
    for skip, count in (0, 1), (1, 2), (3, 15), (7, 33), (2, 64), (5, 65):
        kernel.shares(_first(kernel) + skip, count)


def target_edges(kernel: LoadedKernel) -> None:
    first = _first(kernel)
    ranked = sorted(kernel.hashes(first, 65).values())
    for value in ranked[0], ranked[len(ranked) // 2], ranked[-1]:
        kernel.shares(first, 65, value)
        kernel.shares(first, 65, max(0, value - 1))
    kernel.shares(first, 65, 0)
    kernel.shares(first, 65, MAX_TARGET)


def first_and_last_nonce(kernel: LoadedKernel) -> None:
    end = 1 << kernel.algorithm.format.nonce_bits
    for first, count in (0, 3), (end - 1, 1), (end - 67, 67):
        kernel.shares(first, count)


def carry_into_the_high_word(kernel: LoadedKernel) -> None:
    for edge in 2**32, (0xDEADBEEF >> 64 - kernel.algorithm.format.nonce_bits) << 32:
        kernel.shares(edge - 19, 45)


def overflow_of_the_results(kernel: LoadedKernel) -> None:
    first = _first(kernel)
    ranked = sorted(kernel.hashes(first, kernel.count).values())
    for wanted in HIT_CAPACITY, HIT_CAPACITY + 1, len(ranked):
        kernel.shares(first, kernel.count, ranked[wanted - 1])


def batches_in_flight(kernel: LoadedKernel) -> None:
    """Batches that are queued together keep their own work and results."""
    other = kernel.searcher.versions(replace(kernel.work, header=kernel.work.header[::-1]))
    count, order = min(9, kernel.plan.max_batch), (kernel.works, other, kernel.works)
    for batch in reversed([kernel.searcher.start(works, 5, count, MAX_TARGET) for works in order]):
        kernel.confirm(hits := batch.hits())
        wanted = count * kernel.plan.headers
        require(len(hits) == wanted, f"{len(hits)} of {wanted} hashes were reported")


def abandoned_batch(kernel: LoadedKernel) -> None:
    """A batch that is given up between two slices leaves nothing behind that spoils the next."""
    batch = kernel.searcher.start(kernel.works, 900, min(9, kernel.plan.max_batch), MAX_TARGET)
    batch.abandon()
    kernel.confirm(batch.hits())
    kernel.shares(5, 9)


def change_of_period(kernel: LoadedKernel) -> None:
    for height in kernel.algorithm.period_blocks, kernel.algorithm.period_blocks - 1:
        kernel.check_evidence(replace(kernel.work, height=height))


def busy_device(kernel: LoadedKernel) -> None:
    """A full device gives as many right hits as chance says. Some races show only then."""
    first = _first(kernel)
    count = min(kernel.plan.max_batch, 1 << 22, first)
    target = kernel.searcher.target_for(min(900, count), count)
    expected = kernel.searcher.expected_hits(count, target)
    kernel.confirm(hits := kernel.searcher.search(kernel.works, first, count, target))
    require(
        abs(len(hits) - expected) < 6 * expected**0.5, f"{len(hits)} hits, where chance gives {expected:.0f}"
    )


FOR_EVERY_KERNEL = (
    known_answers,
    hits_over_a_range,
    short_ranges,
    target_edges,
    first_and_last_nonce,
    overflow_of_the_results,
    batches_in_flight,
)
