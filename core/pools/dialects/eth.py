"""Nonces, jobs and shares as the Ethash dialects write them."""

import secrets
from dataclasses import dataclass

from hashrig.pools import fields, limits
from hashrig.pools.context import Context
from hashrig.pools.job import FixedHeader, Job, Nonces, Share

_NONCE_DIGITS = 16


@dataclass(frozen=True)
class Extranonce:
    """The leading hex digits of every nonce, and the nonces that they leave."""

    digits: int
    nonces: Nonces

    @classmethod
    def none(cls) -> "Extranonce":
        """Every miner gets the same header, so each starts at a random nonce."""
        return cls(0, Nonces(secrets.randbits(63), 2**63))

    def changed_to(self, value: object) -> "Extranonce":
        prefix = fields.hex_digits(value, "the extranonce")
        if len(prefix) > limits.ETHASH_EXTRANONCE_DIGITS:
            raise ValueError(f"the extranonce has more than {limits.ETHASH_EXTRANONCE_DIGITS} digits")
        if not prefix:
            return self.none() if self.digits else self
        free = 4 * (_NONCE_DIGITS - len(prefix))
        return Extranonce(len(prefix), Nonces(int(prefix, 16) << free, 1 << free))

    def rest_of(self, nonce: int) -> str:
        return f"{nonce:016x}"[self.digits :]


def header(value: object) -> FixedHeader:
    return FixedHeader(fields.octets(value, "the header hash", 32))


def epoch(context: Context, seed: object) -> int:
    return context.epoch(fields.octets(seed, "the seed", 32))


def package_job(context: Context, package: object, nonces: Nonces) -> Job:
    """The job in `[header, seed, boundary, height?]`. Such pools may still take shares for the last one."""
    header_hash, seed, boundary, *rest = fields.items(package, 3, "the work")
    template, target = header(header_hash), fields.target(boundary)
    return Job(
        template.data[:4].hex(),
        template,
        target,
        clean=False,
        nonces=nonces,
        epoch=epoch(context, seed),
        height=_height(rest[0]) if rest else 0,
        difficulty=context.difficulty(target),
    )


def _height(value: object) -> int:
    """Pools put other things in this place too, and the work is good without it."""
    try:
        if isinstance(value, str):
            return fields.hex_number(value, "the height", 40)
        return fields.whole(value, "the height", 0, 2**40)
    except ValueError:
        return 0


def solution(share: Share) -> list[str]:
    """Nonce, header hash and mix hash: lower case, with 0x, at full width."""
    return [f"0x{share.nonce:016x}", f"0x{share.work.header.hex()}", f"0x{share.digest.extra.hex()}"]
