"""A made-up coin on the exported bases: a Monero-style login, 512-bit targets and a 140 KB proof."""

import base64
import gzip
import hashlib
from dataclasses import replace

from hashrig.algorithm import Digest, WorkFormat
from hashrig.pools import Dialect, FixedHeader, Job, LoginConversation, PoolError, Share, fields
from hashrig.testing.pool import LoginSession
from hashrig.testing.pool import fields as pool_fields
from tests.pools.helpers import algorithm

PROOF_BYTES = 140_000
COIN = replace(algorithm("sha256d"), name="proofcoin", format=WorkFormat("proof", 40, 64))


def digest_of(proof):
    return Digest(int.from_bytes(hashlib.sha256(proof).digest()), proof)


def proofs(job, good=True):
    """Shares that all have one nonce. A proof is the header, a counter, and bytes that follow from both."""
    for counter in range(1000):
        start = job.work(0).header + counter.to_bytes(8)
        digest = digest_of(start + hashlib.shake_128(start).digest(PROOF_BYTES))
        if (digest.value <= job.target) == good:
            yield Share(job, 0, 0, 0, digest)


class Conversation(LoginConversation):
    def read_job(self, members):
        if (version := members.get("version")) != 3:
            raise PoolError("job", f"the chain has forked to version {version}")
        name = fields.job_id(members.get("job_id"))
        header = fields.octets(members.get("blob"), "blob") + self.context.random_bytes(8)
        return Job(str(name), FixedHeader(header), fields.target(members.get("target"), 512), reference=name)

    def share_members(self, share):
        return {"proof": base64.b64encode(gzip.compress(share.digest.extra, 1)).decode()}


class Session(LoginSession):
    nested_jobs = True
    target_bits = 512
    max_line_bytes = 1 << 18

    @classmethod
    def starting_target(cls, algorithm):
        return 2**255

    def job_members(self, job):
        return {"blob": job.content.hex(), "target": f"{job.target:0128x}", "version": 3}

    async def read_share(self, job, params):
        packed = pool_fields.base64_octets("the proof", *pool_fields.named_texts(params, "proof"))
        await self.check_share(job, job.content, proof=pool_fields.gunzip("the proof", packed, 1 << 18))

    def verify_proof(self, work, nonce, proof):
        if proof[:32] != work.header or proof[48:] != hashlib.shake_128(proof[:48]).digest(PROOF_BYTES):
            raise ValueError("it does not open")
        return digest_of(proof)


DIALECT = Dialect("proof", "A test", ("proof",), Conversation, pool_side=f"{__name__}:Session")
