"""Runs a known answer through a kernel at its real size. Only the items that it reads are built."""

import struct
from contextlib import closing
from dataclasses import replace

import pyopencl as cl
import pytest

from hashrig.algorithm import DoesNotFit
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.planning import plan_spec
from hashrig.devices.runtime.searcher import Searcher
from tests.plugins.kernels.trial import device


class _Untouched(Device):
    """The host gives memory only to the pages that are written."""

    def allocate(self, queue, name, size):
        if size < 1 << 20:
            return super().allocate(queue, name, size)
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size)


def assert_kernel_finds(algorithm, answer, reads):
    """`reads` has the first item and the count of each read."""

    class Sparse(Searcher):
        def _set_up(self, setup, progress):
            kernel, job = self._bind(setup.launch, 3), self._job_argument(setup.job)
            for first, count in reads:
                self._enqueue(
                    kernel, setup.launch, count, job, struct.pack("I", first), struct.pack("I", count)
                )
            self.queue.finish()
            return 0

    card = _Untouched(device().info, *device().context.devices)
    spec = plan_spec(algorithm, replace(card.info.limits, memory=16 << 30), answer.work, Choices())
    try:
        searcher = Sparse(card, spec, HostHasher(algorithm).cache(answer.work.epoch))
    except DoesNotFit as refusal:
        pytest.skip(str(refusal))
    with closing(searcher):
        (hit,) = searcher.search([answer.work], answer.nonce, 1, MAX_TARGET)
    assert hit.agrees_with(answer.digest), hit.mismatch(answer.digest)
