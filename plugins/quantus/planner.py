"""Chooses how the kernel computes the partial rounds, and gives it its constants."""

from collections.abc import Iterable
from dataclasses import replace

from hashrig.algorithm import WORK_GROUP, Buffer, Launch, Plan, PlanRequest, Program, Setup
from hashrig_plugins.common import kernel_source
from hashrig_plugins.quantus import partial_matrix, tables
from hashrig_plugins.quantus.constants import DIAGONAL, PARTIAL_ROUNDS, WIDTH

PATHS = ("mma", "scalar")
OPTIONS = (replace(WORK_GROUP, values=(32, 64, 128, 256, 512, 640)),)
FALSE_RATE = 2e-6

_FACTOR_LOADS = 34 * 4 * 32
_FACTORS = Buffer("factors", 16 * _FACTOR_LOADS)
_LOCAL_BYTES_PER_ITEM = 48
_MATRIX_GROUP = 640
"""It holds the compiler to 96 registers, so that a compute unit runs 20 warps. More would need spills."""


def _array(values: Iterable[int | str]) -> str:
    return "{" + ", ".join(f"{value:#x}U" if isinstance(value, int) else value for value in values) + "}"


_ADDENDS = _array(
    _array([_array(row), _array((constant >> 56) + 128 for constant in row)])
    for row in tables.stage_constants()
)


def _program(matrix_units: bool, **values: str) -> Program:
    defines: dict[str, int | str] = {"MATRIX_UNITS": int(matrix_units), "ADDEND_VALUES": _ADDENDS, **values}
    return Program(kernel_source(__package__), defines)


def _matrix_plan(group: int) -> Plan:
    program = _program(True, MATRIX_VALUES=_array(map(_array, partial_matrix.rows())))
    lay_out = Launch(program, "lay_out_factors", group, (_FACTORS.name,))
    return Plan(
        search=(replace(lay_out, kernel="search"),),
        buffers=(_FACTORS,),
        setup=(Setup(lay_out, _FACTOR_LOADS, job=bytes(8 * WIDTH)),),
    )


def _scalar_plan(group: int) -> Plan:
    program = _program(False, DIAGONAL_VALUES=_array(DIAGONAL), PARTIAL_VALUES=_array(PARTIAL_ROUNDS))
    return Plan(search=(Launch(program, "search", group),))


def _available_paths(request: PlanRequest) -> tuple[str, ...]:
    """Compute capability 7.5 gets no matrix path, because its GTX cards only emulate the instruction."""
    if not request.nvidia:
        return ()
    limits = request.limits
    fits = limits.local_memory >= _LOCAL_BYTES_PER_ITEM * _MATRIX_GROUP
    return PATHS if limits.compute_capability >= (8, 0) and fits else PATHS[1:]


def plan(request: PlanRequest) -> Plan:
    limits, path = request.limits, request.path(*_available_paths(request))
    group = request.work_group(_MATRIX_GROUP if path == "mma" else 256 if limits.gpu else 64)
    return replace(
        _matrix_plan(group) if path == "mma" else _scalar_plan(group),
        batch_step=group * limits.compute_units,
        prepare=tables.prepare,
        false_rate=FALSE_RATE,
        tuning={WORK_GROUP.name: group, "path": path},
    )
