"""The kernel's and the checker's square roots and divisions, at the edges that random hashes seldom reach."""

import itertools
import random
from functools import cache

import numpy as np
import pyopencl as cl
import pytest

from hashrig.algorithm import Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.xelishashv3 import arithmetic
from tests.plugins.kernels.trial import device
from tests.plugins.xelishashv3 import judge

MASK = judge.MASK
KERNELS = """
kernel void roots(global ulong *x) { x[get_global_id(0)] = square_root(x[get_global_id(0)]); }

kernel void divisions(global ulong *rows) {
    global ulong *x = rows + 4 * get_global_id(0);
    const Division result = divide(wide(x[0], x[1]), wide(x[2], x[3]));
    x[0] = result.quotient, x[1] = result.remainder;
}
"""
TOP_ROOTS = {
    (2**32 - 1) ** 2 - 1025: 2**32 - 2,
    (2**32 - 1) ** 2 - 1: 2**32 - 2,
    (2**32 - 1) ** 2: 2**32,
    2**64 - 1025: 2**32,
    2**64 - 1024: 2**32 + 1,
    2**64 - 1: 2**32 + 1,
}


def on_device(name, rows):
    source = kernel_source("hashrig_plugins.xelishashv3", "arithmetic.cl") + KERNELS
    program = device().build(Program(source, {"FAST_NVIDIA": 0, "ON_GPU": 0}), print)
    queue, values = device().queue(), np.array(rows, np.uint64)
    buffer = cl.Buffer(device().context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Kernel(program, name)(queue, (len(rows),), (1,), buffer)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


def kernel_roots(numbers):
    return on_device("roots", numbers)


def checker_roots(numbers):
    return [arithmetic.square_root(np.uint64(n)) for n in numbers]


def kernel_divisions(rows):
    return [tuple(row[:2]) for row in on_device("divisions", rows)]


def checker_divisions(rows):
    return [arithmetic.divide_wide(*row) for row in np.array(rows, np.uint64)]


@pytest.mark.parametrize("roots", [kernel_roots, checker_roots])
def test_the_root_is_too_large_where_the_references_correction_wraps(roots):
    assert dict(zip(TOP_ROOTS, roots(list(TOP_ROOTS)), strict=True)) == TOP_ROOTS


@pytest.mark.parametrize("roots", [kernel_roots, checker_roots])
def test_the_root_is_exact_around_squares_of_every_size(roots):
    chance = random.Random(1)
    bases = [chance.getrandbits(bits) for bits in range(1, 33) for _ in range(200)]
    bases += [2**bits + step for bits in range(32) for step in (-1, 0, 1)] + [*range(2**32 - 600, 2**32)]
    numbers = [base**2 + step & MASK for base in bases for step in (-1, 0, 1, base, base + 1)]
    numbers += [*range(5000), *range(2**64 - 3000, 2**64), *(chance.getrandbits(64) for _ in range(5000))]
    assert roots(numbers) == list(map(judge.root, numbers))


@cache
def hard_divisions():
    chance = random.Random(2)
    edges = [0, 1, 2, 3, 2**32 - 1, 2**32, 2**63 - 1, 2**63, 2**63 + 1, 2**63 + 2**32 - 1, MASK - 1, MASK]
    pairs = [(a << 64 | b, c << 64 | d) for a, b, c, d in itertools.product(edges, repeat=4) if c or d]
    for bits in range(1, 129):
        for _ in range(40):
            y = chance.getrandbits(bits) | 1 << bits - 1
            x = chance.getrandbits(128)
            pairs += [(x, y), (x - x % y, y), ((x - x % y - 1) % 2**128, y)]
    return pairs


@pytest.mark.parametrize("divisions", [kernel_divisions, checker_divisions])
def test_division_is_exact_for_divisors_of_every_size(divisions):
    rows = [(x >> 64, x & MASK, y >> 64, y & MASK) for x, y in hard_divisions()]
    assert divisions(rows) == [(x // y & MASK, x % y & MASK) for x, y in hard_divisions()]
