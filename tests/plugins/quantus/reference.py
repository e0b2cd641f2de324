"""Quantus's hash from its specification, exactly and for many inputs at once, with nothing of the plugin."""

from pathlib import Path

import numpy as np

from hashrig.algorithm import Digest

P, WORD, SHIFT = np.uint64(2**64 - 2**32 + 1), np.uint64(2**32 - 1), np.uint64(32)
_NUMBERS = np.array(
    [int(word, 16) for word in Path(__file__).with_name("constants.txt").read_text().split()], np.uint64
)
OPENING, PARTIAL, CLOSING, DIAGONAL = np.split(_NUMBERS, [48, 70, 118])
_BLOCK = [np.roll([2, 3, 1, 1], row) for row in range(4)]
FULL_MATRIX = np.kron(np.eye(3) + 1, _BLOCK).astype(np.uint64)


def add(a, b):
    room = P - b
    return np.where(a >= room, a - room, a + b)


def times_two_to_32(a):
    high = a >> SHIFT
    return add(a << SHIFT, high * WORD)


def multiply(a, b):
    a0, a1, b0, b1 = a & WORD, a >> SHIFT, b & WORD, b >> SHIFT
    return add(a0 * b0, times_two_to_32(add(add(a0 * b1, a1 * b0), times_two_to_32(a1 * b1))))


def small_product(state, matrix):
    return add((state & WORD) @ matrix, times_two_to_32((state >> SHIFT) @ matrix))


def seventh_power(x):
    cube = multiply(multiply(x, x), x)
    return multiply(multiply(cube, cube), x)


def full_rounds(state, constants):
    for row in constants.reshape(4, 12):
        state = small_product(seventh_power(add(state, row)), FULL_MATRIX.T)
    return state


def permute(state):
    state = full_rounds(small_product(state, FULL_MATRIX.T), OPENING)
    for constant in PARTIAL:
        state[:, 0] = seventh_power(add(state[:, 0], constant))
        state = add(multiply(state, DIAGONAL), small_product(state, np.ones((12, 1), np.uint64)))
    return full_rounds(state, CLOSING)


def absorbed(start, last_words):
    """The states after 64 bytes that all inputs share, each input's own eight words, and the padding."""
    state = np.zeros((1, 12), np.uint64)
    for words in (*np.frombuffer(start, "<u4").reshape(2, 1, 8), last_words, [[1, 1, 0, 0, 0, 0, 0, 0]]):
        state = permute(add(state, np.pad(np.array(words, np.uint64), [(0, 0), (0, 4)])))
    return state


def pow_hash(message):
    state = absorbed(message[:64], [np.frombuffer(message[64:], "<u4")])
    return np.append(state[0, :4], permute(state)[0, :4]).astype("<u8").tobytes()


def judge(work, nonce):
    """The pool's side passes all 96 bytes as the header."""
    assert nonce == 0
    whole = pow_hash(work.header)
    return Digest(int.from_bytes(whole[:32]), whole)
