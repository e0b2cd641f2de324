"""Draws a period's random program, and writes it in the macros of kernel.cl."""

from collections.abc import Iterator
from itertools import cycle

from hashrig_plugins.progpow.variant import Variant

_WORD = 0xFFFFFFFF
_OPERATIONS = ("ADD", "MUL", "MUL_HI", "MIN", "ROTL", "ROTR", "AND", "OR", "XOR", "CLZ", "POPCOUNT")


def _kiss99(period: int) -> Iterator[int]:
    seeds = [0x811C9DC5]
    for half in (period & _WORD, period >> 32) * 2:
        seeds.append((seeds[-1] ^ half) * 0x01000193 & _WORD)
    _, z, w, shifted, congruent = seeds
    while True:
        z, w = 36969 * (z % 65536) + z // 65536, 18000 * (w % 65536) + w // 65536
        shifted ^= shifted << 17 & _WORD
        shifted ^= shifted >> 13
        shifted ^= shifted << 5 & _WORD
        congruent = (69069 * congruent + 1234567) & _WORD
        yield (((z << 16) + w ^ congruent) + shifted) & _WORD


def _merge(register: int, value: str, selector: int) -> str:
    bits = (selector >> 16) % 31 + 1
    match selector % 4:
        case 0:
            return f"MERGE_ADD({register}, {value})"
        case 1:
            return f"MERGE_XOR({register}, {value})"
        case kind:
            return f"MERGE_ROTL({register}, {value}, {bits if kind == 2 else 32 - bits})"


def program_defines(variant: Variant, period: int) -> dict[str, str]:
    """PROGRAM is what a round does while its page of the dataset is on the way, and MERGE_PAGE the rest."""
    random, registers = _kiss99(period), variant.registers
    targets, sources = list(range(registers)), list(range(registers))
    for last in range(registers - 1, 0, -1):
        for order in (targets, sources):
            other = next(random) % (last + 1)
            order[last], order[other] = order[other], order[last]

    steps, written = [], cycle(targets)
    for step in range(variant.calculations):
        if step < variant.table_reads:
            steps.append(_merge(next(written), f"CACHED({sources[step]})", next(random)))
        second, first = divmod(next(random) % (registers * (registers - 1)), registers)
        operation = _OPERATIONS[(next(random) + variant.first_operation) % len(_OPERATIONS)]
        value = f"MATH_{operation}(mix[{first}], mix[{second + (second >= first)}])"
        steps.append(_merge(next(written), value, next(random)))
    page = [_merge(next(written) if word else 0, f"PAGE({word})", next(random)) for word in range(4)]
    return {"PROGRAM": "; ".join(steps), "MERGE_PAGE": "; ".join(page)}
