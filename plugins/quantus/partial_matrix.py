"""The partial rounds as sums of known numbers times constants, which a matrix unit can compute.

The kernel does not keep the state. It keeps a ring of 24 numbers that determine the state: at first the
fourth full round's S-box outputs, in the last 12 places, and then each partial round's input and output.
"""

from collections.abc import Sequence
from functools import cache

from hashrig_plugins.quantus.constants import FULL_ROUNDS, PARTIAL_ROUNDS, WIDTH, P
from hashrig_plugins.quantus.poseidon2 import full_layer, partial_layer

RING = 24
_OUTPUTS = WIDTH + len(PARTIAL_ROUNDS)

Form = Sequence[int]
"""A number as its factor for each of the 34 S-box outputs, and then for 1."""


def _sbox_inputs(outputs: Sequence[int]) -> list[int]:
    """The inputs of the 22 partial rounds and of the fifth full round, before their constants."""
    state, inputs = full_layer(outputs[:WIDTH]), []
    for output in outputs[WIDTH:_OUTPUTS]:
        inputs.append(state[0])
        state = partial_layer([output, *state[1:]])
    return inputs + state


def _factors(wanted: Form, known: Sequence[Form]) -> list[int]:
    """The multiples of the known numbers that sum to the wanted one, by Gauss-Jordan elimination."""
    equations = [list(equation) for equation in zip(*known, wanted, strict=True)]
    pivots: dict[int, list[int]] = {}
    for column in range(len(known)):
        if pivot := next((equation for equation in equations if equation[column]), None):
            equations.remove(pivot)
            inverse = pow(pivot[column], -1, P)
            for other in (*equations, *pivots.values()):
                times = other[column] * inverse % P
                other[:] = [(x - times * y) % P for x, y in zip(other, pivot, strict=True)]
            pivots[column] = [x * inverse % P for x in pivot]
    return [pivots[column][-1] if column in pivots else 0 for column in range(len(known))]


@cache
def rows() -> list[list[int]]:
    """For each of the next 34 S-box inputs: a factor for each place in the ring, and then a constant."""
    *outputs, one = [[int(i == j) for i in range(_OUTPUTS + 1)] for j in range(_OUTPUTS + 1)]
    inputs = zip(*map(_sbox_inputs, outputs), PARTIAL_ROUNDS + FULL_ROUNDS[4], strict=True)
    ring: list[Form] = [*[[0] * len(one)] * (RING - WIDTH), *outputs[:WIDTH]]
    found = []
    for index, wanted in enumerate(inputs):
        found.append(_factors(wanted, [*ring, one]))
        if index < len(PARTIAL_ROUNDS):
            place = 2 * index % RING
            ring[place : place + 2] = wanted, outputs[WIDTH + index]
    return found
