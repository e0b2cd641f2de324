"""Makes the plan that the core runs from an algorithm, a device and the operator's choices."""

import contextlib
import json
from bisect import bisect_left
from dataclasses import dataclass, replace
from importlib.resources import files

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.plan import (
    MAX_BATCH,
    PATH,
    DoesNotFit,
    Launch,
    Limits,
    Plan,
    PlanError,
    PlanRequest,
    Program,
    Tuning,
)
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import Work
from hashrig.text import format_bytes

MAX_KERNEL_BYTES = 1 << 20
_ADDRESSABLE_BY_32_BITS = 2**32 - (256 << 20)
PRELUDE = files("hashrig.algorithm").joinpath("prelude.cl").read_text(encoding="utf-8")
_OPTIONAL = files("hashrig.algorithm").joinpath("optional.cl").read_text(encoding="utf-8")


def full_source(program: Program) -> str:
    defines = "".join(f"#define {name} {value}\n" for name, value in program.defines.items())
    return f"{defines}{PRELUDE}{_OPTIONAL}\n#line 1\n{program.source}"


def launches_of(plan: Plan) -> list[Launch]:
    return [*plan.search, *plan.per_job, *(setup.launch for setup in plan.setup)]


def memory_of(plan: Plan) -> int:
    return sum(buffer.size for buffer in plan.buffers)


def _vendor_path(request: PlanRequest) -> bool:
    """Whether the prelude may use the instructions of the card's maker."""
    return request.limits.gpu and request.tuning.get(PATH.name) != "portable"


def prelude_defines(request: PlanRequest, work_group: int) -> dict[str, int | str]:
    return {
        "FAST_NVIDIA": int(request.nvidia),
        "NVIDIA_SM": request.limits.compute_capability[0] * 10 if request.nvidia else 0,
        "ON_GPU": int(_vendor_path(request)),
        "WORK_GROUP": work_group,
    }


@dataclass(frozen=True)
class PlanSpec:
    algorithm: Algorithm
    request: PlanRequest
    own_source: str | None = None
    """The operator's source for the search kernels."""

    def tuned(self, tuning: Tuning) -> "PlanSpec":
        return replace(self, request=replace(self.request, tuning={**self.request.tuning, **tuning}))

    def limited(self, limits: Limits) -> "PlanSpec":
        return replace(self, request=replace(self.request, limits=limits))

    @property
    def vendor_path(self) -> bool:
        return _vendor_path(self.request)

    def results_per_nonce(self, plan: Plan) -> float:
        """How many hits a nonce gives on average, over all its headers, if every hash meets the target."""
        return plan.headers * plan.hashes_per_nonce * self.algorithm.format.results_per_hash / plan.weight

    def plan(self) -> Plan:
        request = self.request
        if request.limits.address_bits == 32:
            memory = min(request.limits.memory, _ADDRESSABLE_BY_32_BITS)
            limits = replace(request.limits, memory=memory, max_buffer=min(request.limits.max_buffer, memory))
            request = replace(request, limits=limits)
        plan = self.algorithm.planner(request)
        _check_fit(self.algorithm.name, plan, request.limits)
        return replace(
            plan,
            search=tuple(self._complete(plan, launch, self.own_source) for launch in plan.search),
            per_job=tuple(self._complete(plan, launch) for launch in plan.per_job),
            setup=tuple(replace(setup, launch=self._complete(plan, setup.launch)) for setup in plan.setup),
            max_batch=min(plan.max_batch, MAX_BATCH // max(plan.headers, *(k.lanes for k in plan.search))),
            tuning={
                **plan.tuning,
                PATH.name: plan.tuning.get(PATH.name, request.tuning.get(PATH.name, "fast")),
            },
        )

    def _complete(self, plan: Plan, launch: Launch, source: str | None = None) -> Launch:
        defines = prelude_defines(self.request, launch.work_group)
        if plan.job_memory != "argument":
            defines["JOB_MEMORY"] = f"__{plan.job_memory}"
        if plan.solution_bytes:
            defines["SOLUTION_WORDS"] = plan.solution_bytes // 4
        program = launch.program
        complete = replace(program, source=source or program.source, defines={**defines, **program.defines})
        return replace(launch, program=complete)

    def slower_paths(self) -> list["PlanSpec"]:
        """What to fall back to: the algorithm's later paths that the device has, then the portable one."""
        ladder, path = self.algorithm.paths, self.plan().tuning[PATH.name]
        later = ladder[ladder.index(str(path)) + 1 :] if path in ladder else ()
        kept = {name: value for name, value in self.request.tuning.items() if name == "concurrency"}
        specs = []
        for name in (*later, "portable") if self.vendor_path or path in ladder else ():
            spec = replace(self, request=replace(self.request, tuning={**kept, PATH.name: name}))
            with contextlib.suppress(PlanError):
                spec.plan()
                specs.append(spec)
        return specs


def _check_fit(name: str, plan: Plan, limits: Limits) -> None:
    if (needs := memory_of(plan)) > limits.memory:
        raise DoesNotFit(name, needs, limits.memory)
    for buffer in plan.buffers:
        if buffer.size > limits.max_buffer:
            raise DoesNotFit(f"{name}'s buffer '{buffer.name}'", buffer.size, limits.max_buffer)


def plan_spec(
    algorithm: Algorithm, limits: Limits, work: Work, choices: Choices, version_rolling: bool = False
) -> PlanSpec:
    aliases = {"work_group": choices.worksize, "concurrency": choices.thread_concurrency}
    declared = {option.name for option in algorithm.options}
    # sgminer's settings stand for a whole device, so they pass over an algorithm with no such option.
    tuning = {name: value for name, value in aliases.items() if value is not None and name in declared}
    try:
        parsed = algorithm.parse_tuning({**tuning, **choices.tuning})
        epoch = algorithm.dataset.epoch(work.epoch) if algorithm.dataset else None
    except ValueError as error:
        raise PlanError(str(error)) from error
    rolling = version_rolling and algorithm.format.version_rolling
    request = PlanRequest(limits, parsed, epoch, algorithm.period(work), rolling, choices.kernel is not None)
    return PlanSpec(algorithm, request, _own_source(choices))


def _own_source(choices: Choices) -> str | None:
    if choices.kernel is None:
        return None
    try:
        with choices.kernel.open("rb") as file:
            data = file.read(MAX_KERNEL_BYTES + 1)
    except OSError as error:
        raise PlanError(f"cannot read the kernel file {choices.kernel}: {error.strerror}") from error
    if not 0 < len(data) <= MAX_KERNEL_BYTES:
        raise PlanError(f"the kernel file {choices.kernel} is empty or over {format_bytes(MAX_KERNEL_BYTES)}")
    return data.decode(json.detect_encoding(data), errors="replace")


def epochs_left(spec: PlanSpec, horizon: int) -> int | None:
    """How many more epochs fit on the device, or None if at least `horizon` do."""
    dataset, epoch = spec.algorithm.dataset, spec.request.epoch
    if dataset is None or epoch is None:
        return None

    def too_large(ahead: int) -> bool:
        try:
            replace(spec, request=replace(spec.request, epoch=dataset.epoch(epoch.number + ahead))).plan()
        except DoesNotFit:
            return True
        except ValueError:
            pass
        return False

    if horizon < 1 or not too_large(horizon):
        return None
    return bisect_left(range(1, horizon), True, key=too_large)
