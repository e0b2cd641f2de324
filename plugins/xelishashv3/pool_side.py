"""The pool's side of Xelis's Stratum. A job's `content` is its work hash."""

from collections.abc import Callable
from typing import Any

from hashrig.algorithm import Algorithm
from hashrig.testing.pool import OpenJob, Refusal, StratumSession, fields

_MAX_HASH = 2**256 - 1
_PUBLIC_KEY = bytes(range(32))


class XelisSession(StratumSession):
    _worker = ""

    @classmethod
    def starting_target(cls, algorithm: Algorithm) -> int:
        return _MAX_HASH // 2048

    def job_target(self, target: int) -> int:
        return _MAX_HASH // (_MAX_HASH // target)

    def difficulty(self, job: OpenJob) -> int:
        return _MAX_HASH // job.target

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return super().methods() | {"mining.hashrate": self.take_rate}

    def take_rate(self, params: Any) -> bool:
        match params:
            case [int(rate)]:
                self.pool.rates[self.user or ""] = rate
                return True
        raise Refusal("malformed", "expected one whole number as params")

    def subscription(self) -> object:
        return [self.extranonce, self.extranonce, len(self.extranonce) // 2, _PUBLIC_KEY.hex()]

    def authorize(self, params: Any) -> bool:
        """The params are a wallet, a worker and a password, or else a whole login and a password."""
        *names, password = fields.texts(params, 2, 3)
        self._worker = names[-1]
        return super().authorize([".".join(names).removesuffix(".default"), password])

    def announce(self, job: OpenJob) -> None:
        self.send_difficulty(job)
        self.notify(
            "mining.notify", [job.sent.id, f"{_time(job):x}", job.content.hex(), "xel/v3", job.sent.clean]
        )

    async def submit(self, params: Any) -> None:
        worker, job_id, nonce = fields.texts(params, 3)
        if worker != self._worker:
            raise Refusal("unauthorized")
        job, extranonce = self.job_named(job_id), bytes.fromhex(self.extranonce.ljust(64, "0"))
        header = job.content + _time(job).to_bytes(8) + extranonce + _PUBLIC_KEY
        await self.check_share(job, header, fields.number("the nonce", nonce, 8))


def _time(job: OpenJob) -> int:
    return int(job.sent.time * 1000)
