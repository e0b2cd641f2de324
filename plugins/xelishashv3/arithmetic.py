"""The wide arithmetic of the host's hash, on unsigned 64-bit words."""

import math

import numpy as np

from hashrig_plugins.common.jit import jit

U64 = np.uint64
ZERO, ONE = U64(0), U64(1)
_HALF, _TOP, _DIGIT = U64(32), U64(63), U64(2**32 - 1)


@jit
def rotate_left(x: U64, bits: U64) -> U64:
    return x << (bits & _TOP) | x >> (ZERO - bits & _TOP)


@jit
def high_product(x: U64, y: U64) -> U64:
    outer = (x >> _HALF) * (y & _DIGIT) + ((x & _DIGIT) * (y & _DIGIT) >> _HALF)
    inner = (x & _DIGIT) * (y >> _HALF) + (outer & _DIGIT)
    return (x >> _HALF) * (y >> _HALF) + (outer >> _HALF) + (inner >> _HALF)


@jit
def square_root(n: U64) -> U64:
    """A double's root, corrected by one. Near 2^64 the squares wrap round, and consensus keeps that."""
    root = U64(math.sqrt(np.float64(n)))
    if root * root > n:
        return root - ONE
    return root + ONE if (root + ONE) * (root + ONE) <= n else root


@jit
def _divide_digit(rest: U64, digit: U64, divisor: U64) -> tuple[U64, U64]:
    """One step of long division in base 2^32. The divisor's top bit is set, and `rest` is below it."""
    guess = min(rest // (divisor >> _HALF), _DIGIT)
    high, low = rest >> _HALF, rest << _HALF | digit
    while (high_product(guess, divisor), guess * divisor) > (high, low):
        guess -= ONE
    return guess, low - guess * divisor


@jit
def divide(high: U64, low: U64, divisor: U64) -> tuple[U64, U64]:
    """The low word of high:low over the divisor, and the remainder."""
    high, shift = high % divisor, ZERO
    while not divisor >> _TOP:
        high, low, divisor, shift = high << ONE | low >> _TOP, low << ONE, divisor << ONE, shift + ONE
    upper, rest = _divide_digit(high, low >> _HALF, divisor)
    lower, rest = _divide_digit(rest, low & _DIGIT, divisor)
    return upper << _HALF | lower, rest >> shift


@jit
def divide_wide(high: U64, low: U64, by_high: U64, by_low: U64) -> tuple[U64, U64]:
    """The low words of the quotient and the remainder of two 128-bit numbers."""
    if not by_high:
        return divide(high, low, by_low)
    quotient, steps = ZERO, 1
    while by_high <= high and not by_high >> _TOP:
        by_high, by_low, steps = by_high << ONE | by_low >> _TOP, by_low << ONE, steps + 1
    for _ in range(steps):
        quotient <<= ONE
        if (high, low) >= (by_high, by_low):
            high, low, quotient = high - by_high - U64(low < by_low), low - by_low, quotient | ONE
        by_high, by_low = by_high >> ONE, by_low >> ONE | by_high << _TOP
    return quotient, low
