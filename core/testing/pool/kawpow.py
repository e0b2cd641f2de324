"""The pool's side of KawPow's Stratum. A job's `content` is its header hash."""

from collections.abc import Callable
from typing import Any

from hashrig.testing.pool import fields
from hashrig.testing.pool.ethereum import PlainStratum
from hashrig.testing.pool.miner import OpenJob
from hashrig.testing.pool.records import Refusal

_BLOCK_BITS = "1b00ffff"


class KawpowStratum(PlainStratum):
    name = "kawpow-stratum"
    family = "kawpow"

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {
            **super().methods(),
            "mining.subscribe": lambda _: [None, self.extranonce],
            "mining.extranonce.subscribe": lambda _: True,
        }

    def announce(self, job: OpenJob) -> None:
        sent = job.sent
        header, seed, target = (value.removeprefix("0x") for value in self.package(job))
        self.notify("mining.set_target", [target])
        self.notify("mining.notify", [sent.id, header, seed, target, sent.clean, sent.height, _BLOCK_BITS])

    async def submit(self, params: Any) -> None:
        user, job_id, nonce, header, _ = fields.texts(params, 5)
        self.require_user(user)
        if fields.octets("the header hash", header, 32, "0x") != self.job_named(job_id).content:
            raise Refusal("malformed", "the header hash is not the job's")
        if not fields.digits("the nonce", nonce, 16, "0x").lower().startswith(self.extranonce):
            raise Refusal("malformed", f"the nonce must start with {self.extranonce}")
        await self.judge_solution(*params[2:])
