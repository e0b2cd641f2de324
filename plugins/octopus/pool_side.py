"""The pool's side of Conflux's Stratum, as its node speaks it. A job's `content` is its header hash."""

import re
from collections.abc import Callable
from typing import Any

from hashrig.algorithm import Algorithm
from hashrig.testing.pool import OpenJob, PoolSession, Refusal, fields


class ConfluxSession(PoolSession):
    opening = ("mining.subscribe",)

    @classmethod
    def starting_target(cls, algorithm: Algorithm) -> int:
        return 2**243

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {"mining.subscribe": self._subscribe}

    def _subscribe(self, params: Any) -> str:
        self.log_in(*fields.texts(params, 1, 2))
        return "logged in"

    def success(self, result: object) -> fields.Message:
        """A share is answered with `[true]`, and the login with `true`."""
        return {"jsonrpc": "2.0", "result": [True] if result is True else True}

    def failure(self, refusal: Refusal) -> fields.Message:
        return {"jsonrpc": "2.0", "result": [False, str(refusal)]}

    def announce(self, job: OpenJob) -> None:
        params = [job.sent.id, str(job.sent.height), f"0x{job.content.hex()}", hex(job.target + 1)]
        self.send({"jsonrpc": "2.0", "method": "mining.notify", "params": params})

    async def submit(self, params: Any) -> None:
        user, job_id, nonce, header = fields.texts(params, 4)
        self.require_user(user)
        job = self.job_named(job_id)
        if fields.octets("the header hash", header, 32, "0x") != job.content:
            raise Refusal("malformed", "the header hash is not the job's")
        if not re.fullmatch("0x[0-9a-fA-F]{1,16}", nonce):
            raise Refusal("malformed", "the nonce must be 0x and at most 16 hex digits")
        await self.check_share(job, job.content, int(nonce, 16))
