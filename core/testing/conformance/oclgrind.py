"""Oclgrind simulates a device, and logs every race and every access outside a buffer."""

import os
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import SkipTest

from hashrig.algorithm import Algorithm, DoesNotFit, Launch, Plan, PlanError, PlanRequest
from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.info import DeviceError
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.searcher import Searcher
from hashrig.process.calls import ChildFailed, in_child
from hashrig.testing.conformance.kernel import LoadedKernel, small
from hashrig.testing.conformance.verdict import Nonconformity, require

TIMEOUT = 550
_DEVICE = "cpu-oclgrind-0"
_LOG_SHOWN = 900
# Its optimiser turns shifts into an instruction that its interpreter lacks.
_ROTATIONS = """
#define rotl(x, bits) rotate((uint)(x), (uint)(bits))
#define rotr(x, bits) rotl(x, 32 - (bits))
#define rotl64(x, bits) rotate((ulong)(x), (ulong)(bits))
"""


def _library() -> Path:
    if program := shutil.which("oclgrind"):
        root = Path(program).resolve().parent.parent
        for folder in "lib*/oclgrind", "lib*", "lib/*":
            for library in root.glob(f"{folder}/liboclgrind-rt-icd.so"):
                return library
    raise SkipTest("Oclgrind is not installed, so races and overruns may go unseen")


def races_and_overruns(name: str, rolling: bool, shorten: bool = True) -> None:
    with tempfile.TemporaryDirectory(prefix="hashrig-oclgrind-") as folder:
        icd, log = Path(folder, "oclgrind.icd"), Path(folder, "log")
        icd.write_text(f"{_library()}\n")
        environment = {
            "OCL_ICD_VENDORS": str(icd),
            "OCL_ICD_FILENAMES": os.devnull,
            "OCLGRIND_DATA_RACES": "1",
            "OCLGRIND_MAX_ERRORS": "5",
            "OCLGRIND_LOG": str(log),
        }
        failure = ""
        try:
            in_child(partial(_simulate, name, rolling, shorten), TIMEOUT, environment)
        except ChildFailed as error:
            failure = str(error)
        # Its log is the only sign of a race, and explains a wrong hash best.
        if log.exists() and (words := log.read_text(errors="replace").split()):
            raise Nonconformity(" ".join(words)[:_LOG_SHOWN])
        require(not failure, failure)


def _for_the_simulator(algorithm: Algorithm, edit: tuple[str, str] | None, preface: str) -> Algorithm:
    def edited(launch: Launch) -> Launch:
        source = launch.program.source.replace(*edit) if edit else launch.program.source
        return replace(launch, program=replace(launch.program, source=preface + source))

    def planner(request: PlanRequest) -> Plan:
        plan = algorithm.planner(request)
        if edit:
            found = any(edit[0] in launch.program.source for launch in plan.search)
            require(found, f"`shortened` names '{edit[0]}', which no search kernel has")
        setup = tuple(replace(setup, launch=edited(setup.launch)) for setup in plan.setup)
        return replace(
            plan,
            search=tuple(map(edited, plan.search)),
            per_job=tuple(map(edited, plan.per_job)),
            setup=setup,
        )

    if dataset := algorithm.dataset:
        items = dataset.item_bytes
        cache_bytes = 7 * items if dataset.epoch(0).cache_bytes else 0
        tiny = replace(dataset.epoch(0), cache_bytes=cache_bytes, dataset_bytes=dataset.fewest_items * items)
        dataset = replace(dataset, epoch=lambda _: tiny)
    return replace(algorithm, planner=planner, dataset=dataset)


def _smallest(algorithm: Algorithm, rolling: bool) -> LoadedKernel:
    """A GPU's plan in the least memory and work-group that it takes, with a dataset in two buffers."""
    room = algorithm.dataset.epoch(0).dataset_bytes * 5 // 8 if algorithm.dataset else 1 << 20
    load = partial(LoadedKernel, algorithm, {"path": "portable"}, rolling=rolling, load=Searcher)
    device, group = Device.open(_DEVICE), 16
    while True:
        try:
            return load(device=device, gpu=True, max_work_group=group, compute_units=1, max_buffer=room)
        except DoesNotFit as refusal:
            if room >= device.info.limits.memory:
                raise Nonconformity(f"even at its smallest, {refusal}") from refusal
            room *= 2
        except PlanError:
            if group >= device.info.limits.max_work_group:
                raise
            group *= 2


def _load(algorithm: Algorithm, edit: tuple[str, str] | None, rolling: bool) -> LoadedKernel:
    try:
        return _smallest(_for_the_simulator(algorithm, edit, _ROTATIONS), rolling)
    except DeviceError:
        # The kernel has rotations of its own. Unoptimised it is slower, but runs.
        os.environ["OCLGRIND_BUILD_OPTIONS"] = "-cl-opt-disable"
        return _smallest(_for_the_simulator(algorithm, edit, "/* Not optimised. */\n"), rolling)


def _simulate(name: str, rolling: bool, shorten: bool) -> None:
    """Run two work-groups, the last one part full, and then both ends of the largest batch."""
    edit = small(name).shortened if shorten else None
    with _load(small(name), edit, rolling) as kernel:
        plan, count = kernel.plan, kernel.group + 1
        if plan.solution_bytes:
            _simulate_solver(kernel, bool(edit))
            return
        found = (
            kernel.searcher.search(kernel.works, 5, count, MAX_TARGET) if edit else kernel.shares(5, count)
        )
        require(
            len(found) == count * plan.headers, f"{len(found)} of {count * plan.headers} hashes were reported"
        )
        if any(buffer.role == "scratch" for buffer in plan.buffers) and plan.max_batch > count:
            os.environ["OCLGRIND_QUICK"] = "1"  # Only the first and the last work-group run.
            kernel.searcher.search(kernel.works, 0, plan.max_batch, 0)


def _simulate_solver(kernel: LoadedKernel, shortened: bool) -> None:
    """Search a nonce that has a solution, so that the code that reports one runs too."""
    if shortened:
        kernel.searcher.search(kernel.works, 5, 1, kernel.easiest)
    else:
        nonce = next((n for n in range(5, 5 + kernel.count) if kernel.hashes(n, 1)), 5)
        kernel.shares(nonce, 1, kernel.easiest)
