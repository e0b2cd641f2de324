"""The pool's side of KawPow's Stratum. A job's `content` is its header hash."""

from typing import Any

from hashrig.testing.pool import OpenJob, Refusal, StratumSession, fields

_BLOCK_BITS = "1b00ffff"


class KawpowSession(StratumSession):
    def announce(self, job: OpenJob) -> None:
        sent, target = job.sent, f"{job.target:064x}"
        header, seed = job.content.hex(), self.seed(job).hex()
        self.notify("mining.set_target", [target])
        self.notify("mining.notify", [sent.id, header, seed, target, sent.clean, sent.height, _BLOCK_BITS])

    async def submit(self, params: Any) -> None:
        user, job_id, nonce, header, mix = fields.texts(params, 5)
        self.require_user(user)
        job = self.job_named(job_id)
        if fields.octets("the header hash", header, 32, "0x") != job.content:
            raise Refusal("malformed", "the header hash is not the job's")
        digits = fields.digits("the nonce", nonce, 16, "0x").lower()
        if not digits.startswith(self.extranonce):
            raise Refusal("malformed", f"the nonce must start with {self.extranonce}")
        await self.check_share(
            job, job.content, int(digits, 16), fields.octets("the mix hash", mix, 32, "0x")
        )
