"""Plans a kernel that is built on groestl.cl."""

from collections.abc import Sequence

from hashrig.algorithm import WORK_GROUP, DoesNotFit, Launch, Option, Plan, PlanRequest, Program

PER_ITEM = Option("per_item", "nonces that each work item hashes", (1, 2, 4, 8))
COPIES = Option("table_copies", "copies of the 1 KiB table in local memory", (1, 4, 8, 16, 32))
OPTIONS = (WORK_GROUP, PER_ITEM, COPIES)
_TABLE_BYTES = 1024


def _sbox() -> list[int]:
    """AES's: the inverse in GF(256), found through the powers of 3, then an affine map."""
    powers = [1]
    for _ in range(254):
        x = powers[-1]
        powers.append(x ^ x << 1 ^ (0x11B if x & 0x80 else 0))
    inverses = {0: 0} | {x: powers[-i] for i, x in enumerate(powers)}
    doubled = [inverses[x] * 0x101 for x in range(256)]
    return [(d ^ d >> 4 ^ d >> 5 ^ d >> 6 ^ d >> 7 ^ 0x63) & 0xFF for d in doubled]


_SBOX = ",".join(map(str, _sbox()))


def _prepare(headers: Sequence[bytes]) -> bytes:
    """The padded block, turned from columns into rows."""
    block = headers[0] + bytes(4) + b"\x80" + bytes(46) + b"\x01"
    return b"".join(block[row::8] for row in range(8))


def plan_groestl(request: PlanRequest, source: str) -> Plan:
    limits = request.limits
    room = limits.local_memory // _TABLE_BYTES
    fitting = [n for n in (32, 16, 8, 4) if n <= room and limits.gpu] + [1]
    copies = request.option(COPIES, fitting[0])
    if copies > room:
        advice = f"the largest table_copies that works is {fitting[0]}" if room else ""
        raise DoesNotFit(
            "the Groestl table in local memory", copies * _TABLE_BYTES, limits.local_memory, advice
        )
    group = request.work_group(512 if limits.gpu else 32)
    per_item = request.option(PER_ITEM, 1)
    program = Program(source, {"COPIES": copies, "PER_ITEM": per_item, "SBOX": _SBOX})
    return Plan(
        search=(Launch(program, "search", group, per_item=per_item),),
        batch_step=max(group, 512 if limits.gpu else 0) * per_item * limits.compute_units,
        prepare=_prepare,
        tuning={WORK_GROUP.name: group, PER_ITEM.name: per_item, COPIES.name: copies},
    )
