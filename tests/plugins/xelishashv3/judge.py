"""XelisHash v3 in Python's own integers, sharing nothing with the plugin."""

import math
import struct

from blake3 import blake3

MASK = 2**64 - 1


def left(x, bits, width=64):
    bits %= width
    return (x << bits | x >> width - bits) & (1 << width) - 1


def root(n):
    n &= MASK
    return math.isqrt(n) + (n >= (2**32 - 1) ** 2) + (n >= 2**64 - 1024)


def murmur(x):
    x = (x ^ x >> 55) * 0xFF51AFD7ED558CCD & MASK
    x = (x ^ x >> 32) * 0xC4CEB9FE1A85EC53 & MASK
    return x ^ x >> 15


def chacha8(key, counter, nonce):
    start = struct.unpack("<16I", b"expand 32-byte k" + key + struct.pack("<I", counter) + nonce)
    x = list(start)
    columns = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
    for a, b, c, d in (*columns, (0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)) * 4:
        for p, q, r, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
            x[p] = (x[p] + x[q]) % 2**32
            x[r] = left(x[r] ^ x[p], bits, 32)
    return struct.pack("<16I", *((a + b) % 2**32 for a, b in zip(x, start, strict=True)))


def times(x, y):
    product = 0
    for bit in reversed(range(8)):
        product = product << 1 ^ (0x11B if product & 0x80 else 0) ^ (x if y >> bit & 1 else 0)
    return product


def s_box(x):
    inverse = next((y for y in range(256) if times(x, y) == 1), 0)
    return (
        0x63 ^ inverse ^ left(inverse, 1, 8) ^ left(inverse, 2, 8) ^ left(inverse, 3, 8) ^ left(inverse, 4, 8)
    )


def aes_round(block):
    x, out = [s_box(block[5 * i % 16]) for i in range(16)], bytearray(b"xelishash-pow-v3")
    for i in range(16):
        for step, factor in enumerate((2, 3, 1, 1)):
            out[i] ^= times(x[i - i % 4 + (i + step) % 4], factor)
    return struct.unpack("<2Q", out)


def operation(a, b, c, result, i, j, r):
    x, y = left(result, r) << 64 | b, a << 64 | c | 8
    kinds = (
        lambda: ((a + i & MASK) << 64 | root(b + j)) % (murmur(c ^ result ^ i ^ j) | 1),
        lambda: left((c + i & MASK) % root(b | 2), i + j) * root(a + j),
        lambda: root(a + i) * root(c + j) ^ b + i + j,
        lambda: (a + b) * c,
        lambda: (b - c) * a,
        lambda: c - a + b,
        lambda: a - b + c,
        lambda: b * c + a,
        lambda: c * a + b,
        lambda: a * b * c,
        lambda: (a << 64 | b) % (c | 1),
        lambda: (b << 64 | c) % (left(result, r) << 64 | a | 2),
        lambda: (c << 64 | a) // (b | 4),
        lambda: x // y if x > y else a ^ b,
        lambda: (b << 64 | a) * c >> 64,
        lambda: (a << 64 | c) * (left(result, -r) << 64 | b) >> 64,
    )
    return kinds[left(result, c) % 16]() & MASK


def pow_hash(work, words=67968):
    def index(x):
        return ((x ^ x >> 33) * 0xFF51AFD7ED558CCD & MASK) * half >> 64

    half, data, key = words // 2, b"", blake3(work).digest()
    for start in range(0, 128, 32):
        nonce, key = data[-12:] or key[:12], blake3(key + (work + bytes(16))[start : start + 32]).digest()
        data += b"".join(chacha8(key, counter, nonce) for counter in range(words // 32))
    pad = list(struct.unpack(f"<{words}Q", data))
    p, q, r = pad[-1], pad[half - 1] >> 32, 0
    for i in range(2):
        x = pad[index(p)]
        low, high = aes_round(struct.pack("<2Q", pad[half + index(x ^ q)], x))
        result = low ^ high ^ MASK
        for j in range(half):
            a = pad[index(result)]
            b, c, r = pad[half + index(a ^ left(result, -r) ^ MASK)], pad[r], (r + 1) % words
            v = operation(a, b, c, result, i, j, r)
            u, result = pad[index(v ^ result) + half * (murmur(v) >> 58 & 1)], left(v ^ result, r)
            m = index(u ^ 0x9E3779B97F4A7C15)
            pad[half + index(m ^ result ^ MASK ^ 0xD2B74407B1CE6E93)] ^= pad[m] ^ left(u ^ result, -i - j)
            pad[m] = u ^ result
        p = pow(p, q, result)
        q = root(result) * (r + 1) * root(p) & MASK
    return int(blake3(struct.pack(f"<{words}Q", *pad)).hexdigest(), 16)
