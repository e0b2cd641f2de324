"""Builds and runs a small kernel on a device, and works out why if it cannot."""

import os
import re
import tempfile
from dataclasses import replace
from functools import partial

from hashrig import storage
from hashrig.algorithm.plan import Program
from hashrig.devices.doctor.finding import Finding
from hashrig.devices.info import OLD_POCL, BuildError, DeviceInfo, OutOfMemory, SelfTestError
from hashrig.process.calls import ChildFailed, in_child
from hashrig.process.child import Silent

_ITEMS = 4096
_FACTOR = 0x9E3779B1
_SOURCE = f"""
kernel void trial(global uint *out) {{
    uint i = get_global_id(0);
    out[i] = (i * {_FACTOR}u) ^ (i >> 3);
}}
"""
_CACHE_VARIABLES = ("HASHRIG_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
_LINKER_MISSING = re.compile(r'"ld"|linker command failed|Final linking|crt\w*\.o')
_INSTALL_LINKER = (
    "PoCL needs a linker and the C library's development files: install binutils and libc6-dev "
    "(Fedora: glibc-devel), or your system's own PoCL (pocl-opencl-icd)"
)
_FIXES = {
    SelfTestError.__name__: "take back any overclock or undervolt, and check the card's power and riser",
    Silent.__name__: "reboot, since the card or its driver hangs; on a slow machine, raise --timeout",
    OutOfMemory.__name__: "stop whatever else uses the card's memory",
    BuildError.__name__: "update the driver; its compiler refuses even a trivial kernel",
}
_OTHERWISE = "stop whatever holds the card, reboot, and if that does not help install its driver again"


def trial_finding(device: DeviceInfo, timeout: float) -> Finding:
    """Run the trial with empty caches, so that the compiler really runs, and then with the usual ones."""
    passed = Finding(f"device {device.index}", "ok", f"{device.name} ({device.id}) runs the trial kernel")
    run = partial(_run_trial, device.id)

    def failed(what: str, fix: str) -> Finding:
        return replace(passed, status="failed", detail=f"{device.name} ({device.id}): {what}", fix=fix)

    try:
        with tempfile.TemporaryDirectory(prefix="hashrig-doctor-", ignore_cleanup_errors=True) as empty:
            in_child(run, timeout, dict.fromkeys(_CACHE_VARIABLES, empty))
    except ChildFailed as failure:
        said = f"{failure} {failure.output}"
        if "unknown target CPU" in said:
            return failed(str(failure).replace(f"; {OLD_POCL}", ""), OLD_POCL)
        no_linker = _LINKER_MISSING.search(said)
        return failed(str(failure), _INSTALL_LINKER if no_linker else _FIXES.get(failure.raised, _OTHERWISE))
    except OSError as error:
        return failed(f"the trial needs a temporary folder: {error}", "set TMPDIR to a writable folder")
    try:
        in_child(run, timeout)
    except ChildFailed as failure:
        own = (os.environ.get(name) for name in _CACHE_VARIABLES[1:])
        folders = " and ".join([str(storage.cache_dir("kernels").parent), *filter(None, own)])
        return failed(
            f"the kernel cache is damaged: the trial passes with an empty one, but with it: {failure}",
            f"delete {folders}, or set HASHRIG_CACHE_DIR to a folder that may hold programs",
        )
    return passed


def _run_trial(device_id: str) -> None:
    import numpy as np
    import pyopencl as cl

    from hashrig.devices.runtime.device import Device, driver_errors, wait

    device = Device.open(device_id)
    queue, results = device.queue(), np.zeros(_ITEMS, np.uint32)
    program = device.build(Program(_SOURCE), lambda notice: None)
    buffer = device.allocate(queue, "trial", results.nbytes)
    with driver_errors("the trial kernel"):
        wait(queue, cl.Kernel(program, "trial")(queue, (_ITEMS,), None, buffer))
        cl.enqueue_copy(queue, results, buffer)
    wrong = sum(value != (i * _FACTOR % 2**32) ^ (i >> 3) for i, value in enumerate(results.tolist()))
    if wrong:
        raise SelfTestError(f"the trial kernel gave {wrong} wrong results of {_ITEMS}")
