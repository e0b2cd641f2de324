"""The pool's side of Ethash's Stratum dialects. A job's `content` is its header hash."""

from collections.abc import Callable
from typing import Any, ClassVar

from hashrig.testing.pool import OpenJob, PoolSession, Refusal, StratumSession, fields
from hashrig_plugins.common.ethproxy_pool import PackageSession

_VERSION_1 = "EthereumStratum/1.0.0"
_VERSION_2 = "EthereumStratum/2.0.0"


class _PrefixSession(PoolSession):
    async def check_nonce_tail(self, job_id: str, tail: str) -> None:
        nonce = int(self.extranonce + fields.digits("the nonce", tail, 16 - len(self.extranonce)), 16)
        job = self.job_named(job_id)
        await self.check_share(job, job.content, nonce)


def _names_version_1(request: fields.Message) -> bool:
    params = request.get("params")
    return isinstance(params, list) and _VERSION_1 in params


class Stratum0(StratumSession, PackageSession):
    @classmethod
    def opens_with(cls, request: fields.Message) -> bool:
        return super().opens_with(request) and not _names_version_1(request)

    def subscription(self) -> object:
        return True

    def announce(self, job: OpenJob) -> None:
        self.notify("mining.notify", [job.sent.id, *self.package(job)])

    async def submit(self, params: Any) -> None:
        user, job_id, *solution = fields.texts(params, 5)
        self.require_user(user)
        self.job_named(job_id)
        await self.check_solution(*solution)


class Stratum1(StratumSession, _PrefixSession):
    @classmethod
    def opens_with(cls, request: fields.Message) -> bool:
        return super().opens_with(request) and _names_version_1(request)

    def subscription(self) -> object:
        return [["mining.notify", self.extranonce, _VERSION_1], self.extranonce]

    def announce(self, job: OpenJob) -> None:
        self.send_difficulty(job)
        self.notify("mining.notify", [job.sent.id, self.seed(job).hex(), job.content.hex(), job.sent.clean])

    async def submit(self, params: Any) -> None:
        user, job_id, tail = fields.texts(params, 3)
        self.require_user(user)
        await self.check_nonce_tail(job_id, tail)


class Stratum2(_PrefixSession):
    opening = ("mining.hello",)

    _TOKEN = "w1"
    _CODES: ClassVar = {"unauthorized": 301, "stale": 404, "low-difficulty": 406, "duplicate": 409}

    def methods(self) -> dict[str, Callable[[Any], object]]:
        hello = {"proto": _VERSION_2, "encoding": "plain", "resume": "0", "timeout": "b4", "maxerrors": "5"}
        return {
            "mining.hello": lambda _: {**hello, "node": "hashrig"},
            "mining.subscribe": lambda _: f"s{self.extranonce}",
            "mining.authorize": lambda params: self.log_in(*fields.texts(params, 1, 2)) and self._TOKEN,
            "mining.noop": lambda _: True,
            "mining.hashrate": self.take_rate,
        }

    def success(self, result: object) -> fields.Message:
        return {} if result is True else {"result": result}

    def failure(self, refusal: Refusal) -> fields.Message:
        return {"error": {"code": self._CODES.get(refusal.outcome, 400), "message": str(refusal)}}

    def announce(self, job: OpenJob) -> None:
        sent = job.sent
        settings = {"epoch": f"{sent.epoch:x}", "target": f"{sent.target:x}", "extranonce": self.extranonce}
        self.send({"method": "mining.set", "params": {**settings, "algo": self.pool.algorithm.name}})
        params = [sent.id, f"{sent.height:x}", job.content.hex(), str(int(sent.clean))]
        self.send({"method": "mining.notify", "params": params})

    async def submit(self, params: Any) -> None:
        job_id, tail, token = fields.texts(params, 3)
        if token != self._TOKEN:
            raise Refusal("unauthorized")
        await self.check_nonce_tail(job_id, tail)
