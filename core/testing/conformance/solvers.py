"""The checks of a kernel that reports solutions: none, one or several for each nonce."""

from dataclasses import replace

from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.runtime.selftest import answer_fault
from hashrig.testing.conformance.kernel import LoadedKernel
from hashrig.testing.conformance.verdict import require

_FIRST = 0x7FFFFFFD


def known_answers(kernel: LoadedKernel) -> None:
    for answer in kernel.searcher.known_answers():
        fault = answer_fault(kernel.searcher, answer)
        require(not fault, str(fault))


def solutions_over_a_range(kernel: LoadedKernel) -> None:
    require(kernel.shares(_FIRST, kernel.count, kernel.easiest), f"{kernel.count} nonces gave no solution")


def target_edges(kernel: LoadedKernel) -> None:
    ranked = sorted(kernel.hashes(_FIRST, kernel.count).values())
    for value in ranked[0], ranked[min(len(ranked) // 2, 40)]:
        least = -(-value // kernel.plan.weight)
        kernel.shares(_FIRST, kernel.count, least)
        kernel.shares(_FIRST, kernel.count, max(0, least - 1))
    kernel.shares(_FIRST, 1, 0)


def first_and_last_nonce(kernel: LoadedKernel) -> None:
    end = 1 << kernel.algorithm.format.nonce_bits
    for first in 0, end - 2, min(2**32 - 1, end - 2):
        kernel.shares(first, 2, kernel.easiest)


def overflow_of_the_results(kernel: LoadedKernel) -> None:
    """If one nonce has more solutions than the result buffer holds, those that fit are still right."""
    kernel.confirm(kernel.searcher.search(kernel.works, _FIRST, 1, MAX_TARGET))


def batches_in_flight(kernel: LoadedKernel) -> None:
    """Batches that are queued together keep their own work and results, also after one is abandoned."""
    other = [replace(kernel.work, header=kernel.work.header[::-1])]
    shares = kernel.shares(_FIRST, kernel.count, kernel.easiest)
    nonce = min(shares)[0] if shares else _FIRST
    alone = kernel.searcher.start(kernel.works, nonce, 1, kernel.easiest).hits()
    batches = []
    for works in kernel.works, other, kernel.works:
        batches.append(batch := kernel.searcher.start(works, nonce, 1, kernel.easiest))
        if works is other:
            batch.abandon()
    first, between, last = (batch.hits() for batch in batches)
    kernel.confirm(between)
    require(first == alone == last, f"nonce {nonce:#x} gave other solutions beside another batch than alone")


FOR_EVERY_SOLVER = (
    known_answers,
    solutions_over_a_range,
    target_edges,
    first_and_last_nonce,
    overflow_of_the_results,
    batches_in_flight,
)
