"""The Monero-style dialect of Tari's Cuckaroo29 pools. A share carries its cycle."""

from collections.abc import Mapping
from fractions import Fraction

from hashrig.pools import Context, FixedHeader, Job, LoginConversation, PoolError, Share, fields
from hashrig_plugins.cuckaroo29.proof import SOLUTION

_NAMES = ("cuckaroo", "cuckaroo29", "c29")


class TariCuckaroo(LoginConversation):
    """A job that leaves out its target or its nonce prefix keeps the last one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._difficulty: int | None = None
        self._nonces = fields.nonce_prefix("")

    def read_job(self, members: Mapping[str, object]) -> Job:
        algorithm = members.get("algo") or _NAMES[0]
        if str(algorithm).lower() not in _NAMES:
            raise PoolError(
                "job", f"the pool's job is for {self.context.clean(algorithm, 40)}, not cuckaroo29"
            )
        name, blob = fields.job_id(members.get("job_id")), fields.octets(members.get("blob"), "the blob", 32)
        height = fields.whole(members.get("height") or 0, "the height", 0, 2**63)
        target, prefix = members.get("target"), members.get("xn")
        nonces = fields.nonce_prefix(prefix) if prefix not in (None, "") else self._nonces
        difficulty = self._difficulty if self._difficulty and target is None else _difficulty(target)
        self._nonces, self._difficulty = nonces, difficulty
        return Job(
            str(name),
            FixedHeader(blob),
            max(1, self.context.target(Fraction(difficulty))),
            nonces=nonces,
            height=height,
            difficulty=float(difficulty),
            reference=name,
        )

    def share_members(self, share: Share) -> dict[str, object]:
        return {
            "nonce": f"{share.nonce:016x}",
            "pow": list(SOLUTION.unpack(share.digest.extra)),
            "result": f"{share.digest.value:064x}",
        }


def _difficulty(target: object) -> int:
    if number := int.from_bytes(fields.octets(target, "the target", 8), "little"):
        return (2**64 - 1) // number
    raise ValueError("the target is zero")
