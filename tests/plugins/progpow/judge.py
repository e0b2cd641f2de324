"""KawPow and the ProgPoW forks from their specifications. It shares no code or table with the plugin."""

import struct
from functools import cache
from itertools import cycle

import numpy as np

from hashrig.algorithm import Digest
from tests.plugins.dag_judge import dag_words, light_cache, prime_below

MASK, BASIS = 2**32 - 1, 0x811C9DC5
# Blocks of a program; registers, table reads and calculations; parents; the first dataset's MiB; padding.
COINS = {
    "kawpow": (3, (32, 11, 18), 512, 1024, b"rAVENCOINKAWPOW"),
    "progpowz": (50, (32, 12, 20), 256, 1024, None),
    "firopow": (1, (32, 11, 18), 512, 1536, None),
    "meowpow": (6, (16, 6, 9), 512, 1024, b"MEOWCOINMEOWPOW"),
    "evrprogpow": (3, (32, 11, 18), 512, 3072, b"EVRMORE-PROGPOW"),
}
FORKS = [name for name in COINS if name != "kawpow"]
EPOCH_BLOCKS = {"kawpow": 7500, "progpowz": 30000, "firopow": 1300, "meowpow": 7500, "evrprogpow": 12000}


def epoch_of(name, height):
    if name == "firopow" and height >= 1_205_100:
        return 650
    return height // EPOCH_BLOCKS[name]


def fnv1a(total, *words):
    for word in words:
        total = (total ^ word) * 0x01000193 & MASK
    return total


def rotl(x, bits):
    return (x << bits % 32 | x >> (32 - bits % 32)) & MASK


def keccak800(words):
    a, feedback = [*words, *[0] * 25][:25], 1
    for _ in range(22):
        c = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
        a = [word ^ c[i % 5 - 1] ^ rotl(c[(i + 1) % 5], 1) for i, word in enumerate(a)]
        x, y, moving = 1, 0, a[1]
        for step in range(24):
            x, y = y, (2 * x + 3 * y) % 5
            moving, a[x + 5 * y] = a[x + 5 * y], rotl(moving, (step + 1) * (step + 2) // 2)
        a = [a[y + x] ^ ~a[y + (x + 1) % 5] & a[y + (x + 2) % 5] for y in range(0, 25, 5) for x in range(5)]
        for bit in range(7):
            a[0] ^= (feedback & 1) << (1 << bit) - 1 & MASK
            feedback = (feedback << 1 ^ (feedback >> 7) * 0x71) % 256
    return a[:8]


def kiss(*seeds):
    z, w, jsr, congruent = (fnv1a(BASIS, *seeds[:count]) for count in (1, 2, 3, 4))
    while True:
        z, w = 36969 * (z & 0xFFFF) + (z >> 16), 18000 * (w & 0xFFFF) + (w >> 16)
        for shift in 17, -13, 5:
            jsr ^= jsr << shift & MASK if shift > 0 else jsr >> -shift
        congruent = 69069 * congruent + 1234567 & MASK
        yield ((z << 16) + w ^ congruent) + jsr & MASK


def merge(a, b, how):
    bits = (how >> 16) % 31 + 1
    return (a * 33 + b, (a ^ b) * 33, rotl(a, bits) ^ b, rotl(a, -bits) ^ b)[how % 4] & MASK


OPERATIONS = [
    lambda a, b: a + b & MASK,
    lambda a, b: a * b & MASK,
    lambda a, b: a * b >> 32,
    min,
    rotl,
    lambda a, b: rotl(a, -b),
    int.__and__,
    int.__or__,
    int.__xor__,
    lambda a, b: 64 - a.bit_length() - b.bit_length(),
    lambda a, b: a.bit_count() + b.bit_count(),
]


def run_round(lanes, number, period, counts, operations, table, page):
    registers, reads, calculations = counts
    random, written, read = kiss(period, 0, period, 0), list(range(registers)), list(range(registers))
    for i in reversed(range(1, registers)):
        for order in written, read:
            j = next(random) % (i + 1)
            order[i], order[j] = order[j], order[i]
    written = cycle(written)

    def update(target, values):
        how = next(random)
        for mix, value in zip(lanes, values, strict=True):
            mix[target] = merge(mix[target], value, how)

    for step in range(calculations):
        if step < reads:
            update(next(written), [table[mix[read[step]] % 4096] for mix in lanes])
        b, a = divmod(next(random) % (registers * (registers - 1)), registers)
        operation = operations[next(random) % 11]
        update(next(written), [operation(mix[a], mix[b + (b >= a)]) for mix in lanes])
    for word in range(4):
        update(next(written) if word else 0, [page[(lane ^ number) % 16 * 4 + word] for lane in range(16)])


def progpow(name, work, nonce, pages, read):
    """`read(first_item, count)` gives the dataset's words."""
    blocks, counts, _, _, padding = COINS[name]
    header, operations = struct.unpack("<8I", work.header), OPERATIONS
    start = [*header, nonce & MASK, nonce >> 32]
    if name == "progpowz":
        high, low = struct.unpack(">2I", struct.pack("<2I", *keccak800(start)[:2]))
        seed, before, operations = (low, high), [*header, low, high], OPERATIONS[9:] + OPERATIONS[:9]
    else:
        seed = before = keccak800([*start, *(padding or [1, *[0] * 7, 0x80008081])])
    sources = [kiss(*seed[:2], lane, lane) for lane in range(16)]
    lanes, table = [[next(source) for _ in range(counts[0])] for source in sources], read(0, 256)
    for number in range(64):
        page = read(lanes[number % 16][0] % pages * 4, 4)
        run_round(lanes, number, work.height // blocks, counts, operations, table, page)
    folded = [fnv1a(BASIS, *mix) for mix in lanes]
    mix = [fnv1a(BASIS, *folded[i::8]) for i in range(8)]
    after = [0, 1, *[0] * 6, 0x80008081] if name == "firopow" else padding or []
    final = keccak800([*before, *mix, *after])
    return Digest(int.from_bytes(struct.pack("<8I", *final)), struct.pack("<8I", *mix))


def real_judge(name, shrink=1):
    """It takes the epoch from the height."""

    @cache
    def dataset(epoch):
        steps = 4 * epoch if name == "meowpow" and epoch >= 110 else epoch
        light = light_cache(epoch, (2**24 + 2**17 * steps) // shrink)
        pages = prime_below((COINS[name][3] + 8 * steps) * 8192 // shrink) // 2
        return pages, cache(lambda first, count: dag_words(light, COINS[name][2], first, count).tolist())

    return lambda work, nonce: progpow(name, work, nonce, *dataset(epoch_of(name, work.height)))


def small_judge(name):
    return real_judge(name, shrink=1024)


def reads_of(name, answer, light):
    """The items that a known answer reads, given the plugin's cache. The judge must get the answer too."""
    words, reads = np.frombuffer(light.data, "<u4").reshape(-1, 16), []

    def read(*place):
        reads.append(place)
        return dag_words(words, COINS[name][2], *place).tolist()

    assert progpow(name, answer.work, answer.nonce, light.epoch.dataset_bytes // 256, read) == answer.digest
    return reads
