"""Chooses the size of the matrices, and the kernel that multiplies them. A nonce is one whole product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from hashrig.algorithm import (
    Buffer,
    DoesNotFit,
    Launch,
    Limits,
    Option,
    Plan,
    PlanError,
    PlanRequest,
    Program,
)
from hashrig_plugins.common import kernel_source
from hashrig_plugins.pearlhash import commitment
from hashrig_plugins.pearlhash.tile import DEPTH, FILL, RANK, TILE

PATHS = ("wgmma", "mma", "dot")
BAND = Option("band", "the most blocks of A that stay in the cache while B passes", (4, 8, 16, 48, 72, 144))
OPTIONS = (BAND,)

_MOST_ROWS_A = 32768
_ATTEMPTS = 16
"""In one batch. Each has its own copy of A."""
_USUAL_BANDS = {(7, 5): 8, (8, 6): 8, (8, 7): 8, (9, 0): 48}
"""A block of A is 256 KiB, and the RTX 20 and 30 series have only 3 to 6 MiB of cache. 48 was timed."""
_NOISE_ROWS = 64
_NOISE_LOCAL_BYTES, _MMA_LOCAL_BYTES = 13 << 10, 37 << 10


@dataclass(frozen=True)
class Side:
    """One matrix: its rows, those that a tile takes, and its layout, which noise.cl explains."""

    rows: int
    tile_rows: int
    block_rows: int
    span: int
    run: int = 1
    down_first: bool = False


@dataclass(frozen=True)
class Product:
    file: str
    a: Side
    b: Side
    work_group: int
    groups: int = 0
    """Work-groups that share out the blocks among themselves. With 0 there is one for each block."""
    defines: Mapping[str, int] = field(default_factory=dict)
    tuning: Mapping[str, int] = field(default_factory=dict)
    ptx_target: str = ""


def _wgmma(request: PlanRequest, most_rows: int) -> Product:
    groups = min(request.limits.compute_units, _MOST_ROWS_A // 128, most_rows // 128)
    rows_b = _whole(min(98304, most_rows), 2 * 192)
    a, b = Side(128 * groups, 4, 128, span=16), Side(rows_b, 48, 192, span=192, run=2)
    return Product("product_wgmma.cl", a, b, 256, groups, ptx_target="sm_90a")


def _mma(request: PlanRequest, most_rows: int) -> Product:
    """Where a band divides the multiprocessors, the same ones always read the same block of B together."""
    units = min(request.limits.compute_units, most_rows // 128)
    most = request.option(BAND, _USUAL_BANDS.get(request.limits.compute_capability, 72))
    band = units // -(-units // most)
    a = Side(_whole(min(128 * units, _MOST_ROWS_A), 128 * band), 16, 128, span=64, down_first=True)
    b = Side(_whole(min(65536, most_rows), 2 * 256), 16, 256, span=64, run=2)
    return Product("product_mma.cl", a, b, 256, units, {"BAND": band, "GROUPS": units}, {BAND.name: most})


def _plain(request: PlanRequest, most_rows: int) -> Product:
    """A device as small as a CPU gets one block. Its shares are as valid as any."""
    limits = request.limits
    side, band, rows_a, rows_b, tuning = 8, 1, 64, 64, {}
    if limits.gpu and limits.max_work_group >= 64:
        tuning[BAND.name] = request.option(BAND, 4)
        side, band = 16, min(tuning[BAND.name], most_rows // 128)
        rows_a = _whole(min(32 * limits.compute_units, _MOST_ROWS_A, most_rows), 128 * band)
        rows_b = _whole(min(8192, most_rows), 128)
    a, b = Side(rows_a, 8, 8 * side, span=64), Side(rows_b, 8, 8 * side, span=64)
    defines = {"SIDE": side, "BAND": band, "DP4A": int(limits.compute_capability >= (6, 1))}
    return Product("product_plain.cl", a, b, request.work_group(side * side), 0, defines, tuning)


def _whole(rows: int, step: int) -> int:
    return max(1, rows // step) * step


def _paths(request: PlanRequest) -> list[str]:
    limits = request.limits
    matrix_units = request.nvidia and limits.max_work_group >= 256 and limits.local_memory >= _MMA_LOCAL_BYTES
    available = {
        "wgmma": matrix_units and limits.compute_capability == (9, 0),
        "mma": matrix_units and limits.compute_capability >= (7, 5),
        "dot": limits.gpu,
    }
    return [path for path in PATHS if available[path]]


def _buffers(a: Side, b: Side, limits: Limits) -> tuple[int, tuple[Buffer, ...]]:
    """How many attempts fit a batch, and the buffers for them."""
    fixed = (
        Buffer("nodes", (a.rows + b.rows) * DEPTH // 1024 * 32),
        Buffer("seeds", (1 + _ATTEMPTS) * 32),
        Buffer("b", b.rows * DEPTH),
    )
    taken, each = sum(buffer.size for buffer in fixed), a.rows * DEPTH
    if taken + each > limits.memory:
        raise DoesNotFit("pearlhash", taken + each, limits.memory)
    if (largest := max(each, b.rows * DEPTH)) > limits.max_buffer:
        raise DoesNotFit("one of pearlhash's matrices", largest, limits.max_buffer)
    attempts = min(_ATTEMPTS, min(limits.memory - taken, limits.max_buffer) // each)
    return attempts, (*fixed, Buffer("a", attempts * each))


def _job(height: int, width: int, headers: Sequence[bytes]) -> bytes:
    key = commitment.job_key(headers[0], DEPTH, RANK, range(height), range(width))
    return key + commitment.SALT_A + commitment.SALT_B


def plan(request: PlanRequest) -> Plan:
    limits = request.limits
    if limits.local_memory < _NOISE_LOCAL_BYTES:
        raise PlanError("pearlhash needs 13 KiB of local memory")
    path = request.path(*_paths(request))
    most_rows = max(128, min(limits.memory // 4, limits.max_buffer) // DEPTH)
    product = {"wgmma": _wgmma, "mma": _mma}.get(path, _plain)(request, most_rows)
    a, b = product.a, product.b
    attempts, buffers = _buffers(a, b, limits)
    shape = {"ROWS_A": a.rows, "ROWS_B": b.rows, "TILE_HEIGHT": a.tile_rows, "TILE_WIDTH": b.tile_rows}
    group = request.work_group(256 if limits.gpu else 64)

    def program(file: str, ptx_target: str = "", /, **defines: int) -> Program:
        return Program(kernel_source(__package__, file), {**shape, "FILL": FILL, **defines}, ptx_target)

    def noise(side: Side) -> Program:
        layout = {"BLOCK_ROWS": side.block_rows, "SPAN": side.span, "RUN": side.run}
        return program("noise.cl", **layout, DOWN_FIRST=int(side.down_first))

    seeds, chunks = program("seeds.cl"), (a.rows + b.rows) * DEPTH // 1024
    multiply = program(product.file, product.ptx_target, **product.defines)
    tile_sums = a.tile_rows * b.tile_rows
    lanes = 1 if product.groups else a.rows * b.rows // tile_sums
    return Plan(
        per_job=(
            Launch(seeds, "hash_chunks", group, ("nodes",), groups=-(-chunks // group)),
            Launch(seeds, "join_chunks", group, ("nodes", "seeds"), groups=2),
            Launch(noise(b), "noise_b", group, ("seeds", "b"), groups=b.rows // _NOISE_ROWS),
        ),
        search=(
            Launch(seeds, "seed_attempts", group, ("nodes", "seeds")),
            Launch(noise(a), "noise_a", group, ("seeds", "a"), lanes=a.rows // _NOISE_ROWS * group),
            Launch(
                multiply,
                "product",
                product.work_group,
                ("seeds", "a", "b"),
                lanes=lanes,
                groups=product.groups,
            ),
        ),
        buffers=buffers,
        max_batch=attempts,
        prepare=partial(_job, a.tile_rows, b.tile_rows),
        hashes_per_nonce=a.rows * b.rows * DEPTH,
        solution_bytes=TILE.size,
        weight=tile_sums * DEPTH,
        tuning={"path": path, **product.tuning},
    )
