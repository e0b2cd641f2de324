"""Octopus from its specification. It shares no code with the plugin."""

import math
import struct
from functools import reduce

import numpy as np

from hashrig.algorithm import Digest
from tests.plugins.dag_judge import FNV_PRIME, dag_words, keccak_of, light_cache, prime_below

P, MASK = 1_032_193, 2**64 - 1


def remap(value):
    t = (value & MASK) % (P - 2) + 1
    while math.gcd(t, P - 1) != 1:
        t //= math.gcd(t, P - 1)
    return pow(11, t, P)


def sip_rounds(state, count):
    def rotl(x, bits):
        return (x << bits | x >> 64 - bits) & MASK

    a, b, c, d = state
    for _ in range(count):
        a, c = a + b & MASK, c + d & MASK
        a, b, d = rotl(a, 32), rotl(b, 13) ^ a, rotl(d, 16) ^ c
        c, a = c + b & MASK, a + d & MASK
        b, c, d = rotl(b, 17) ^ c, rotl(c, 32), rotl(d, 21) ^ a
    return a, b, c, d


def values_of(header, nonce):
    v0, v1, v2, v3 = struct.unpack("<4Q", header)
    a, b, w, step = remap(v0), remap(v1), remap(v3), 0
    while (b * b - 4 * a * (c := remap(v2 + step))) % P == 0:
        step += 1
    terms = [0] * 1024
    for lane in range(32):
        m = nonce // 32 * 32 + lane
        s0, s1, s2, s3 = sip_rounds((v0, v1, v2, v3 ^ m), 2)
        state = sip_rounds((s0 ^ m, s1, s2 ^ 0xFF, s3), 4)
        for j in range(32):
            state = sip_rounds(state, 1)
            terms[32 * j + lane] = reduce(int.__xor__, state) % 2**32 % P
    points = (a * pow(w, 2 * k, P) + b * pow(w, k, P) + c for k in range(nonce % 32, 1024, 32))
    return [reduce(lambda total, term, x=x: (total * x + term) % P, reversed(terms)) for x in points]


def octopus(header, nonce, light, pages, reads=None):
    """The items of each page that is read are noted in `reads`."""
    values, fold = values_of(header, nonce), 0
    for value in values:
        fold = fold * 0x01000193 & MASK ^ value
    seed = keccak_of(512, header + fold.to_bytes(8, "little"))
    mix = np.frombuffer(seed * 4, "<u4")
    first = int(mix[0])
    for i, value in enumerate(values):
        page = ((first ^ i ^ value) * 0x01000193 % 2**32 ^ int(mix[i])) % pages
        if reads is not None:
            reads.append((4 * page, 4))
        mix = mix * FNV_PRIME ^ dag_words(light, 256, 4 * page, 4)
    folded = reduce(lambda x, y: x * FNV_PRIME ^ y, mix.reshape(16, 4).T)
    digest = (folded[:8] * FNV_PRIME ^ folded[8:]).tobytes()
    return Digest(int.from_bytes(keccak_of(256, seed + digest)), digest)


def real_judge(work, nonce, shrink=1):
    epoch = work.height >> 19
    limit = (2**24 + 65536 * epoch) // shrink
    return octopus(work.header, nonce, light_cache(epoch, limit), prime_below(limit))


def small_judge(work, nonce):
    return real_judge(work, nonce, shrink=1024)
