"""The pool's side of Ergo's Stratum. A job's `content` is its message."""

from typing import Any

from hashrig.testing.pool import OpenJob, Refusal, StratumSession, fields

_BLOCK_VERSION = 3


class ErgoSession(StratumSession):
    def subscription(self) -> object:
        return [None, self.extranonce, 8 - len(self.extranonce) // 2]

    def announce(self, job: OpenJob) -> None:
        sent, message, boundary = job.sent, job.content.hex(), str(job.target + 1)
        self.notify("mining.set_difficulty", [1])
        self.notify(
            "mining.notify", [sent.id, sent.height, message, "", "", _BLOCK_VERSION, boundary, "", sent.clean]
        )

    async def submit(self, params: Any) -> None:
        user, job_id, own_digits, time, nonce = fields.texts(params, 5)
        self.require_user(user)
        job = self.job_named(job_id)
        if not time:
            raise Refusal("malformed", "the time is empty")
        if fields.digits("the nonce", nonce, 16).lower() != self.extranonce + own_digits.lower():
            raise Refusal("malformed", f"the nonce must be {self.extranonce} and then extranonce2")
        await self.check_share(job, job.content, int(nonce, 16))
