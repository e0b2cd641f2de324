"""The pool's side of Pearl's dialect. It knows nothing of hashrig's matrices, and takes any valid proof."""

import struct
from collections.abc import Callable
from typing import Any

from hashrig.algorithm import Algorithm, Digest, Work
from hashrig.testing.pool import OpenJob, PoolSession, Refusal, fields
from hashrig_plugins.pearlhash import verifier
from hashrig_plugins.pearlhash.proof import Proof

_MOST_PROOF_BYTES = 1 << 20
_BLOCK_VERSION, _BLOCK_BITS = 0x20000000, 0x1800FFFF
_LOGGED_IN = object()
"""The result of a login, whose reply also says how proofs are to be sent."""


def _header(job: OpenJob) -> bytes:
    return struct.pack(
        "<I32s32sII", _BLOCK_VERSION, job.previous_block, job.content, int(job.sent.time), _BLOCK_BITS
    )


class PearlSession(PoolSession):
    max_line_bytes = _MOST_PROOF_BYTES * 3 // 2
    gzipped = False

    @classmethod
    def starting_target(cls, algorithm: Algorithm) -> int:
        return 2**256 // 2**30

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {"mining.authorize": self._authorize, "mining.ping": lambda params: "pong"}

    def _authorize(self, params: Any) -> object:
        (wallet,) = fields.named_texts(params, "wallet")
        worker, password = fields.named_texts({"worker": "", "password": "x"} | params, "worker", "password")
        self.log_in(f"{wallet}.{worker}" if worker else wallet, password)
        self.gzipped = params.get("type") == "v2"
        return _LOGGED_IN

    def announce(self, job: OpenJob) -> None:
        self.notify(
            "mining.notify",
            {
                "job_id": job.sent.id,
                "header": _header(job).hex(),
                "target": f"{job.target:064x}",
                "height": job.sent.height,
                "cert_version": 3,
            },
        )

    def success(self, result: object) -> dict[str, Any]:
        if result is _LOGGED_IN:
            return super().success(True) | {"type": "v2" if self.gzipped else "plain"}
        return super().success(result)

    def failure(self, refusal: Refusal) -> dict[str, Any]:
        return {"result": None, "error": {"code": refusal.code, "message": str(refusal)}}

    async def submit(self, params: Any) -> None:
        job_id, text = fields.named_texts(params, "job_id", "plain_proof")
        job, proof = self.job_named(job_id), fields.base64_octets("the proof", text)
        if self.gzipped:
            proof = fields.gunzip("the proof", proof, _MOST_PROOF_BYTES)
        await self.check_share(job, _header(job), proof=proof)

    def verify_proof(self, work: Work, nonce: int, proof: bytes) -> Digest:
        decoded = Proof.decode(proof)
        return Digest(verifier.tile_hash(work.header, decoded), weight=verifier.weight(decoded))
