"""The pool's side of Quantus's dialect. A job's `content` is its mining hash."""

from typing import Any

from hashrig.algorithm import Algorithm, Digest
from hashrig.testing.pool import LoginSession, OpenJob, Refusal, fields

_LARGEST_HASH = 2**512 - 1


class QuantusSession(LoginSession):
    nested_jobs = True
    target_bits = 512

    @classmethod
    def starting_target(cls, algorithm: Algorithm) -> int:
        return 2**240 - 1

    def job_target(self, target: int) -> int:
        """A difficulty is a whole number of hashes, and the target follows from it."""
        return _LARGEST_HASH // round(2**256 / (target + 1))

    def meets_target(self, job: OpenJob, digest: Digest) -> bool:
        return int.from_bytes(digest.extra) < job.target

    def job_members(self, job: OpenJob) -> dict[str, Any]:
        return {
            "algo": "qpow-poseidon2",
            "mining_hash": job.content.hex(),
            "extranonce": self._prefix.hex(),
            "target": f"{job.target:0128x}",
            "difficulty": _LARGEST_HASH // job.target,
        }

    async def read_share(self, job: OpenJob, params: dict[str, Any]) -> None:
        """Like the open pool server, it hashes the nonce itself and does not ask for `result`."""
        (digits,) = fields.named_texts(params, "nonce")
        nonce = fields.octets("the nonce", digits, 64)
        if not nonce.startswith(self._prefix):
            raise Refusal("malformed", f"the nonce must start with {self._prefix.hex()}")
        await self.check_share(job, job.content + nonce)

    @property
    def _prefix(self) -> bytes:
        return int(self.extranonce, 16).to_bytes(4)
