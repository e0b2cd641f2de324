"""From an algorithm, a device and the operator's choices to the plan that the core runs. Loads no driver."""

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


def full_source(program: Program) -> str:
    defines = "".join(f"#define {name} {value}\n" for name, value in program.defines.items())
    return f"{defines}{PRELUDE}\n#line 1\n{program.source}"


def launches_of(plan: Plan) -> list[Launch]:
    return [*plan.search, *(setup.launch for setup in plan.setup)]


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
class Recipe:
    algorithm: Algorithm
    request: PlanRequest
    own_source: str | None = None
    """The operator's source for the search kernels."""

    def tuned(self, tuning: Tuning) -> "Recipe":
        return replace(self, request=replace(self.request, tuning={**self.request.tuning, **tuning}))

    def limited(self, limits: Limits) -> "Recipe":
        return replace(self, request=replace(self.request, limits=limits))

    @property
    def vendor_path(self) -> bool:
        return _vendor_path(self.request)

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
            search=tuple(self._complete(launch, self.own_source) for launch in plan.search),
            setup=tuple(replace(setup, launch=self._complete(setup.launch)) for setup in plan.setup),
            max_batch=min(plan.max_batch, MAX_BATCH // max(plan.headers, *(k.lanes for k in plan.search))),
            tuning={**plan.tuning, PATH.name: request.tuning.get(PATH.name, "fast")},
        )

    def _complete(self, launch: Launch, source: str | None = None) -> Launch:
        defines = {**prelude_defines(self.request, launch.work_group), **launch.program.defines}
        return replace(launch, program=Program(source or launch.program.source, defines))


def _check_fit(name: str, plan: Plan, limits: Limits) -> None:
    if (needs := memory_of(plan)) > limits.memory:
        raise DoesNotFit(name, needs, limits.memory)
    for buffer in plan.buffers:
        if buffer.size > limits.max_buffer:
            raise DoesNotFit(f"{name}'s buffer '{buffer.name}'", buffer.size, limits.max_buffer)


def make_recipe(
    algorithm: Algorithm, limits: Limits, work: Work, choices: Choices, version_rolling: bool = False
) -> Recipe:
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
    request = PlanRequest(limits, parsed, epoch, algorithm.period(work), rolling)
    return Recipe(algorithm, request, _own_source(choices))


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
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")


def epochs_left(recipe: Recipe, horizon: int) -> int | None:
    """How many more epochs fit on the device, or None if at least `horizon` do."""
    dataset, epoch = recipe.algorithm.dataset, recipe.request.epoch
    if dataset is None or epoch is None:
        return None
    for ahead in range(1, horizon + 1):
        try:
            replace(recipe, request=replace(recipe.request, epoch=dataset.epoch(epoch.number + ahead))).plan()
        except DoesNotFit:
            return ahead - 1
        except ValueError:
            break
    return None
