"""The pool's side of Tari's Cuckaroo29 dialect. A job's `content` is its mining hash."""

from typing import Any

from hashrig.algorithm import Algorithm
from hashrig.testing.pool import LoginSession, OpenJob, Refusal, fields

_MAX_HASH, _MAX_TARGET = 2**256 - 1, 2**64 - 1


class TariSession(LoginSession):
    @classmethod
    def starting_target(cls, algorithm: Algorithm) -> int:
        return _MAX_HASH // 2

    def job_target(self, target: int) -> int:
        """The dialect can express only whole difficulties, and above 2^32 not all of those."""
        return _MAX_HASH // (_MAX_TARGET // _short_target(target))

    def job_members(self, job: OpenJob) -> dict[str, object]:
        return {
            "algo": "cuckaroo",
            "blob": job.content.hex(),
            "height": job.sent.height,
            "target": _short_target(job.target).to_bytes(8, "little").hex(),
            "xn": self.extranonce,
        }

    async def read_share(self, job: OpenJob, params: dict[str, Any]) -> None:
        nonce, result = fields.named_texts(params, "nonce", "result")
        fields.digits("the result", result, 64)
        if not nonce.lower().startswith(self.extranonce):
            raise Refusal("malformed", f"the nonce must start with {self.extranonce}")
        edges = params.get("pow")
        if not isinstance(edges, list) or not all(type(edge) is int and 0 <= edge < 2**32 for edge in edges):
            raise Refusal("malformed", "pow must be a list of edge numbers")
        solution = b"".join(edge.to_bytes(4, "little") for edge in edges)
        await self.check_share(job, job.content, fields.number("the nonce", nonce, 8), solution=solution)


def _short_target(target: int) -> int:
    return max(1, _MAX_TARGET // (_MAX_HASH // target))
