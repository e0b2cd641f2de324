"""Compiles the kernels that a consumer card would get, with no such card, and reads their use of registers.

`python -m tests.devices.cross_compiling [ALGORITHM...]` prints them. The drivers have compilers of their own,
so a card's figures will differ somewhat.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hashrig.algorithm import Limits
from hashrig.algorithm.choices import Choices
from hashrig.devices.info import DeviceInfo, usable_memory
from hashrig.devices.runtime.planning import full_source, launches_of
from hashrig.devices.runtime.ptx import bound_registers, resident_groups
from hashrig.devices.trials.trial import Trial
from tests.plugins.kernels.trial import DISTINCT_KERNELS
from tests.support import ROOT, lacking

GIB = 2**30
PTXAS_WHEEL = "nvidia-cuda-nvcc-cu12==12.9.86"
"""The last series that has both compute capability 6.1 and 12.0."""
LIBCLC = Path("/usr/lib/clc")


def _geforce(capability, gib, units):
    memory = usable_memory(gib * GIB), gib * GIB // 4, 48 << 10
    return Limits(*memory, 1024, units, vendor="nvidia", compute_capability=capability, argument_bytes=4352)


def _radeon(gib, units):
    return Limits(usable_memory(gib * GIB), gib * GIB * 85 // 100, 64 << 10, 256, units, vendor="amd")


CARDS = {
    "sm_61": _geforce((6, 1), 11, 28),  # GTX 1080 Ti
    "sm_75": _geforce((7, 5), 11, 68),  # RTX 2080 Ti
    "sm_86": _geforce((8, 6), 12, 28),  # RTX 3060
    "sm_89": _geforce((8, 9), 24, 128),  # RTX 4090
    "sm_120": _geforce((12, 0), 16, 84),  # RTX 5080
    "gfx906": _radeon(16, 60),  # Radeon VII
    "gfx1030": _radeon(16, 36),  # RX 6800 XT
    "gfx1100": _radeon(24, 48),  # RX 7900 XTX
    "gfx1201": _radeon(16, 32),  # RX 9070 XT
}


class Usage(NamedTuple):
    registers: int
    spilled_bytes: int
    local_bytes: int


@cache
def newest_clang():
    found = [name for number in range(40, 18, -1) if shutil.which(name := f"clang-{number}")]
    return found[0] if found else lacking("clang-19 or later")


@cache
def ptxas():
    folder = ROOT / ".tools" / "ptxas"
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, PTXAS_WHEEL]
    if not folder.exists() and subprocess.run(pip).returncode:
        lacking(PTXAS_WHEEL)
    return folder / "nvidia/cuda_nvcc/bin/ptxas"


def _run(command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def _clang(source, flags):
    return _run(
        [newest_clang(), "-x", "cl", "-cl-std=CL1.2", "-Dasm=__asm__", *flags.split(), "-o", "-", "-"], source
    ).stdout


def _assembly(source, target, library, flags):
    """libclc supplies OpenCL's built-in functions, which a driver would."""
    if not (LIBCLC / library).exists():
        lacking("libclc")
    flags = f"-target {target} -nogpulib -O3 -S {flags}"
    link = f"-Xclang -mlink-builtin-bitcode -Xclang {LIBCLC / library}"
    unoptimised = _clang(source, f"{flags} {link} -emit-llvm -Xclang -disable-llvm-passes")
    # Clang 22 moves a kernel's body into a function, and copies the arguments unless that is inlined again.
    inlined = unoptimised.replace(" noinline ", " alwaysinline ")
    return _run([newest_clang(), "-x", "ir", *flags.split(), "-o", "-", "-"], inlined).stdout


@cache
def _ptx(preprocessed):
    """Generations that get the same code share this step. Only the assembler checks their instructions."""
    flags = "-march=sm_61 -Xclang -target-feature -Xclang +ptx87"
    return _assembly(preprocessed, "nvptx64-nvidia-nvcl", "nvptx64--nvidiacl.bc", flags)


def _on_nvidia(source, chip):
    ptx = _ptx(_clang(source, "-target nvptx64-nvidia-nvcl -E -P"))
    # The driver states the work-group's size, which bounds the registers. Clang does not.
    group = _number(r"#define WORK_GROUP (\d+)", source)
    ptx = re.sub(r"(?s)\.entry [^)]*\)\n", rf"\g<0>.reqntid {group}, 1, 1\n", ptx)
    # Capability 12.0 needs PTX 8.7, and clang 19 writes at most 8.5.
    ptx = re.sub(r"(?m)^\.version .*", ".version 8.7", ptx)
    ptx = re.sub(r"(?m)^\.target sm_61", f".target {chip}", ptx).encode()
    with tempfile.NamedTemporaryFile(suffix=".ptx") as file:
        file.write(bound_registers(ptx, groups) if (groups := resident_groups(source)) else ptx)
        file.flush()
        log = _run([ptxas(), "-v", f"-arch={chip}", "-o", os.devnull, file.name]).stderr
    return {
        part.partition("'")[0]: Usage(
            _number(r"Used (\d+) registers", part),
            _number(r"(\d+) bytes spill stores", part),
            _number(r"(\d+) bytes smem", part + "0 bytes smem"),
        )
        for part in log.split("Compiling entry function '")[1:]
    }


def _on_amd(source, chip):
    assembly = _assembly(source, "amdgcn-amd-amdhsa", "amdgcn--amdhsa.bc", f"-mcpu={chip}")
    return {
        re.search(r"\.symbol: +(\w+)\.kd", part)[1]: Usage(
            _number(r"\.vgpr_count: +(\d+)", part),
            4 * _number(r"\.vgpr_spill_count: +(\d+)", part),
            _number(r"\.group_segment_fixed_size: +(\d+)", part),
        )
        for part in re.split(r"(?m)^  - ", assembly.partition("amdhsa.kernels:")[2])
        if ".symbol:" in part
    }


def _number(pattern, text):
    return int(re.search(pattern, text)[1])


def usage(name, rolling, chip, path="fast"):
    """Of each kernel of the plan, by its name. The path "fast" is the one that the card gets by default."""
    limits = CARDS[chip]
    card = DeviceInfo(chip, 0, chip, "gpu", "", "", limits, limits.memory)
    trial = replace(Trial(card, name, Choices({"path": path})).at_usual_epoch(), version_rolling=rolling)
    launches = [(full_source(each.program), each.kernel) for each in launches_of(trial.spec().plan())]
    compile_for = _on_nvidia if limits.vendor == "nvidia" else _on_amd
    programs = {source: compile_for(source, chip) for source in dict(launches)}
    return {kernel: programs[source][kernel] for source, kernel in launches}


if __name__ == "__main__":
    for name, rolling in (each for each in DISTINCT_KERNELS if each[0] in sys.argv or not sys.argv[1:]):
        for chip in CARDS:
            shown = (
                f"{kernel} {used.registers}" + f" (spills {used.spilled_bytes} B)" * bool(used.spilled_bytes)
                for kernel, used in usage(name, rolling, chip).items()
            )
            print(name + " (version rolling)" * rolling, chip, ", ".join(shown), flush=True)
