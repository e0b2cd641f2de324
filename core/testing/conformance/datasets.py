"""A dataset that the device builds must be the host's, in one buffer or in several."""

from unittest import SkipTest

from hashrig.algorithm import Algorithm, DoesNotFit, KnownAnswer, Work
from hashrig.algorithm.plan import Tuning
from hashrig.algorithm.registry import installed_plugins
from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.runtime.selftest import answer_fault
from hashrig.devices.trials.trial import open_device
from hashrig.testing.conformance.kernel import LoadedKernel, small, some_work
from hashrig.testing.conformance.verdict import require

_EPOCH = 5


def _in_buffers(parts: int, device: str, algorithm: Algorithm, tuning: Tuning, work: Work) -> LoadedKernel:
    assert algorithm.dataset
    room = algorithm.dataset.epoch(work.epoch).dataset_bytes // parts + 4096
    try:
        return LoadedKernel(algorithm, tuning, work=work, device=open_device(device), max_buffer=room)
    except DoesNotFit as refusal:
        raise SkipTest(str(refusal)) from refusal


def one_buffer_and_several(device: str, name: str, tuning: Tuning) -> None:
    algorithm, results = small(name), []
    for parts in 1, 3:
        with _in_buffers(parts, device, algorithm, tuning, some_work(algorithm, _EPOCH)) as kernel:
            kernel.check_evidence(kernel.work)
            kernel.shares(77, 101)
            results.append(kernel.searcher.search(kernel.works, 77, 2001, MAX_TARGET))
    require(results[0] == results[1], "the hashes differ between one buffer and three")


def whole_dataset(device: str, name: str, tuning: Tuning, answer: KnownAnswer, parts: int) -> None:
    algorithm = installed_plugins().algorithm(name)
    with _in_buffers(parts, device, algorithm, tuning, answer.work) as kernel:
        fault = answer_fault(kernel.searcher, answer)
        require(not fault, str(fault))
        kernel.check_evidence(answer.work)
        # An answer that is no block has an ordinary hash, which many nonces of a long range beat.
        count = min(5_000_003, 16 * MAX_TARGET // (answer.digest.value + 1))
        first = min(max(0, answer.nonce - count * 3 // 5), (1 << algorithm.format.nonce_bits) - count)
        found = kernel.search(answer.work, first, count, answer.digest.value)
        require(answer.nonce in found, f"nonce {answer.nonce:#x} was missed in {count} from {first:#x}")
