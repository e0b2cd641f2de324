"""Jobs and shares as the Ethash dialects write them."""

from hashrig.pools import Context, FixedHeader, Job, Nonces, Share, fields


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
    """The nonce, the header hash and the mix hash, in lower case, with 0x and at full width."""
    return [f"0x{share.nonce:016x}", f"0x{share.work.header.hex()}", f"0x{share.digest.extra.hex()}"]


def rate_report(context: Context, hashes_per_second: float) -> list[str]:
    """The params of eth_submitHashrate: the rate, and an id that tells this rig from the wallet's others."""
    return [f"0x{round(hashes_per_second):x}", f"0x{context.random_bytes(40)[8:].hex()}"]


def is_hash(value: object) -> bool:
    return isinstance(value, str) and len(value.removeprefix("0x")) == 64
