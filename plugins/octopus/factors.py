"""The tables with which polynomial.cl evaluates a polynomial of 1,024 terms at a job's 1,024 points.

A point is a (y + s)^2 + t, where y = w^k, s = b / 2a and t = c - a s^2. So the kernel

- shifts the polynomial by t, which gives the coefficients of the even powers of y + s (product 0);
- shifts that by s, which gives those of the even powers of y (product 1) and of the odd ones (product 3);
- evaluates each of these at the powers of w, by the chirp transform (products 2 and 4), and adds the two.

Each product weighs its input, and then makes output k the sum over i of h[i + k] times input i. The weights
also hold the factors that the product before left out. Product 0's output is reversed, as 1 and 3 take it.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from hashrig_plugins.octopus.points import GENERATOR, PRIME, parameters

Values = NDArray[np.int64]

_SIZE = 1024
_INDICES, _LONG_INDICES = np.arange(_SIZE, dtype=np.int64), np.arange(2 * _SIZE, dtype=np.int64)
_TWIST = pow(GENERATOR, (PRIME - 1) // (2 * _SIZE), PRIME)
"""Its square is the root of the kernel's transforms."""


def _power(base: int, exponents: Values) -> Values:
    """The exponents are from 0 to 2^20."""
    low, high = _first_powers(base), _first_powers(pow(base, _SIZE, PRIME))
    return low[exponents % _SIZE] * high[exponents // _SIZE] % PRIME


def _first_powers(base: int) -> Values:
    low, high = (np.array([pow(base, step * i, PRIME) for i in range(32)], np.int64) for step in (1, 32))
    return np.outer(high, low).ravel() % PRIME


@cache
def _twists() -> Values:
    return _power(_TWIST, _LONG_INDICES)


@cache
def _factorials() -> tuple[Values, Values]:
    """Those of 0 to 2,047, and their inverses."""
    found = [1]
    for number in range(1, 2 * _SIZE):
        found.append(found[-1] * number % PRIME)
    return np.array(found, np.int64), np.array([pow(value, -1, PRIME) for value in found], np.int64)


def _spectra(h: Values) -> Values:
    """The factors between two transforms for the negacyclic half of h's matrix, and for the cyclic."""
    low, high, inverse_twists = h[:_SIZE], h[_SIZE:], _twists()[-_LONG_INDICES]
    halves = np.stack([(low - high) * inverse_twists[:_SIZE], low + high]).reshape(2, 32, 32) % PRIME
    products = np.outer(_INDICES[:32], _INDICES[:32])
    matrix, twiddles = inverse_twists[64 * products % (2 * _SIZE)], inverse_twists[2 * products]
    transformed = (matrix @ halves % PRIME * twiddles) @ matrix % PRIME
    spectra: Values = transformed.transpose(0, 2, 1).reshape(2, _SIZE) * pow(2 * _SIZE, -1, PRIME) % PRIME
    return spectra


def job_factors(header: bytes) -> bytes:
    """The kernel's `Evaluation`."""
    a, b, c, w = parameters(header)
    s = b * pow(2 * a, -1, PRIME) % PRIME
    factorials, inverses = _factorials()
    zeros, order = np.zeros(_SIZE, np.int64), PRIME - 1
    t_series = _power((c - a * s * s) % PRIME, _INDICES) * inverses[:_SIZE] % PRIME
    s_series = _power(s, _LONG_INDICES) * inverses % PRIME
    squares = _power(a, _INDICES) * factorials[::2] % PRIME * inverses[:_SIZE] % PRIME
    chirps = [_LONG_INDICES * (_LONG_INDICES + odd) for odd in (0, 1)]
    rising = _power(w, np.stack(chirps) % order)
    falling = _power(w, -np.stack(chirps)[:, :_SIZE] % order)

    tables = [_twists()[2 * (_INDICES // 32) * (_INDICES % 32)], _twists()[:_SIZE], falling[0]]
    tables += [factorials[:_SIZE], *_spectra(np.concatenate([zeros[1:], t_series, [0]]))]
    for odd in 0, 1:
        series = s_series[2 * _SIZE - 2 - odd :: -2]
        tables += [squares[::-1], *_spectra(np.pad(series, (0, 2 * _SIZE - len(series))))]
        tables += [falling[odd] * inverses[odd::2] % PRIME, *_spectra(rising[odd])]
    signed = ((np.stack(tables) << 32) + PRIME // 2) % PRIME - PRIME // 2
    return bytes(signed.reshape(-1, 8, 4, 32).transpose(0, 1, 3, 2).astype("<i4").tobytes())
