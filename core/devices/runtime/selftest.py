"""Runs known answers through a loaded kernel."""

from dataclasses import replace

from hashrig.algorithm.work import MAX_TARGET, KnownAnswer
from hashrig.devices.runtime.searcher import Searcher

_NONCES_AROUND = 200


def answer_fault(searcher: Searcher, answer: KnownAnswer, place: int = 0) -> str | None:
    """What went wrong, or None if the kernel finds the answer's nonce, and it alone, among its neighbours.

    The target is the answer's own hash, the tightest that it meets.
    """
    if searcher.plan.solution_bytes:
        return _solution_fault(searcher, answer)
    works = searcher.versions(answer.work, place)
    around = _NONCES_AROUND if searcher.device.info.kind == "gpu" else _NONCES_AROUND // 10
    first = max(0, answer.nonce - around)
    end = min(answer.nonce + around, 1 << searcher.algorithm.format.nonce_bits)
    hits = searcher.search(works, first, end - first, answer.digest.value)
    found = [hit for hit in hits if (hit.nonce, hit.header_index) == (answer.nonce, place)]
    # An answer that is no block has an ordinary hash, which many of its neighbours beat.
    strays = [hit for hit in hits if hit not in found] if answer.digest.value < 2**240 else []
    if found and found[0].agrees_with(answer.digest):
        return f"{answer.name}: {len(strays)} other nonces were reported too" if len(strays) > 2 else None
    for hit in found or searcher.search(works, answer.nonce, 1, MAX_TARGET):
        if hit.header_index == place and not hit.agrees_with(answer.digest):
            return f"{answer.name}: {hit.mismatch(answer.digest)}"
    return f"{answer.name}: header {answer.work.header.hex()} nonce {answer.nonce:#x} was not found"


def _solution_fault(searcher: Searcher, answer: KnownAnswer) -> str | None:
    target = -(-answer.digest.value // answer.digest.weight)
    for hit in searcher.search([replace(answer.work, solution=b"")], answer.nonce, 1, target):
        if hit.work == answer.work:
            return None if hit.agrees_with(answer.digest) else f"{answer.name}: {hit.mismatch(answer.digest)}"
    return f"{answer.name}: the solution of nonce {answer.nonce:#x} was not found"


def known_answer_faults(searcher: Searcher) -> list[str]:
    """The faults over the algorithm's answers that the loaded dataset can serve, in every header place."""
    answers = searcher.known_answers()
    places = range(searcher.plan.headers)
    faults = (answer_fault(searcher, answer, place) for answer in answers for place in places)
    return [fault for fault in faults if fault]
