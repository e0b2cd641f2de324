"""An algorithm whose kernel builds in a moment, and devices that misreport themselves."""

from dataclasses import replace
from functools import partial

import pyopencl as cl

from hashrig.algorithm import Algorithm, Digest, KnownAnswer, Launch, Plan, Program, Work
from hashrig.algorithm.choices import Choices
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.loading import load
from hashrig.process.calls import in_child
from tests.plugins.kernels.trial import device
from tests.support import ROOT

WORK = Work(bytes(range(76)))
SOURCE = """
typedef struct { ulong word; } Job;
KERNEL search(SEARCH_ARGS) {
    const uint i = get_global_id(0);
    const ulong hash = (job.word + first + i) * 0x9E3779B97F4A7C15UL + ERROR;
    if (i < count && hash <= target) report(results, i, 0, hash);
}
"""


def _check(work, nonce, cache=None):
    return Digest((int.from_bytes(work.header[:8], "little") + nonce) * 0x9E3779B97F4A7C15 % 2**64 << 192)


def toy(preface="", error="0"):
    """`error` is added to each hash."""

    def plan(request):
        program = Program(f"{preface}\n{SOURCE}", {"ERROR": error})
        return Plan((Launch(program, "search", 32),), prepare=lambda headers: headers[0][:8])

    return Algorithm("toy", "", plan, _check, (KnownAnswer("the answer", WORK, 77, _check(WORK, 77)),))


class Card(Device):
    """The test device, reporting `claims` as its limits. Past `free` or `largest`, its driver refuses."""

    def __init__(self, free=2**40, largest=2**40, **claims):
        real = device()
        super().__init__(
            replace(real.info, limits=replace(real.info.limits, **claims)), *real.context.devices
        )
        self.free, self._largest, self._buffers = free, largest, []
        self.notices, self.buffers = [], {}

    def allocate(self, queue, name, size):
        fits = size <= self._largest and self.in_use + size <= self.free
        buffer = super().allocate(queue, name, size if fits else 2**60)
        self.buffers[name] = cl.Buffer.from_int_ptr(buffer.int_ptr)
        self._buffers.append(self.buffers[name])
        return buffer

    @property
    def in_use(self):
        return sum(buffer.size for buffer in self._buffers if buffer.reference_count > 1)

    def load(self, algorithm, work=WORK, cache=None, **choices):
        return load(self, algorithm, work, Choices(**choices), cache=cache, notice=self.notices.append)


def elsewhere(env, function, *arguments):
    """A test module's function, called in a new process, whose drivers start afresh with `env`."""
    return in_child(partial(function, *arguments), 550, {"PYTHONPATH": str(ROOT), **env})
