"""The pool's side of the Ethash dialects. A job's `content` is its header hash."""

from collections.abc import Callable
from typing import Any, ClassVar

from hashrig.testing.pool import fields
from hashrig.testing.pool.fields import Message
from hashrig.testing.pool.miner import Miner, OpenJob
from hashrig.testing.pool.records import Refusal

_VERSION_1 = "EthereumStratum/1.0.0"
_VERSION_2 = "EthereumStratum/2.0.0"


class _EthashMiner(Miner):
    family = "ethash"

    def seed(self, job: OpenJob) -> bytes:
        dataset = self.pool.algorithm.dataset
        return dataset.epoch(job.sent.epoch).seed if dataset else bytes(32)

    def package(self, job: OpenJob) -> list[str]:
        return [f"0x{job.content.hex()}", f"0x{self.seed(job).hex()}", f"0x{job.sent.target:064x}"]

    def authorize(self, params: Any) -> bool:
        return self.log_in(*fields.texts(params, 1, 2))

    async def judge_solution(self, nonce: str, header: str, mix: str) -> None:
        value = fields.number("the nonce", nonce, 8, "0x")
        claimed = fields.octets("the mix hash", mix, 32, "0x")
        job = self.job_holding(fields.octets("the header hash", header, 32, "0x"))
        await self.judge(job, job.content, value, claimed)

    async def judge_nonce_tail(self, job_id: str, tail: str) -> None:
        nonce = int(self.extranonce + fields.digits("the nonce", tail, 16 - len(self.extranonce)), 16)
        job = self.job_named(job_id)
        await self.judge(job, job.content, nonce)


def _names_version_1(request: Message) -> bool:
    params = request.get("params")
    return isinstance(params, list) and _VERSION_1 in params


class PlainStratum(_EthashMiner):
    name = "ethstratum0"
    opening = ("mining.subscribe",)

    @classmethod
    def opens_with(cls, request: Message) -> bool:
        return super().opens_with(request) and not _names_version_1(request)

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {
            "mining.subscribe": lambda _: True,
            "mining.authorize": self.authorize,
            "eth_submitHashrate": lambda _: True,
        }

    def announce(self, job: OpenJob) -> None:
        self.notify("mining.notify", [job.sent.id, *self.package(job)])

    async def submit(self, params: Any) -> None:
        user, job_id, *solution = fields.texts(params, 5)
        self.require_user(user)
        self.job_named(job_id)
        await self.judge_solution(*solution)


class EthereumStratum1(_EthashMiner):
    name = "ethstratum1"
    opening = ("mining.subscribe",)

    @classmethod
    def opens_with(cls, request: Message) -> bool:
        return super().opens_with(request) and _names_version_1(request)

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {
            "mining.subscribe": lambda _: [["mining.notify", self.extranonce, _VERSION_1], self.extranonce],
            "mining.extranonce.subscribe": lambda _: True,
            "mining.authorize": self.authorize,
            "eth_submitHashrate": lambda _: True,
        }

    def announce(self, job: OpenJob) -> None:
        self.send_difficulty(job)
        self.notify("mining.notify", [job.sent.id, self.seed(job).hex(), job.content.hex(), job.sent.clean])

    async def submit(self, params: Any) -> None:
        user, job_id, tail = fields.texts(params, 3)
        self.require_user(user)
        await self.judge_nonce_tail(job_id, tail)


class EthereumStratum2(_EthashMiner):
    name = "ethstratum2"
    opening = ("mining.hello",)

    _TOKEN = "w1"
    _CODES: ClassVar = {"unauthorized": 301, "stale": 404, "low-difficulty": 406, "duplicate": 409}

    def methods(self) -> dict[str, Callable[[Any], object]]:
        hello = {"proto": _VERSION_2, "encoding": "plain", "resume": "0", "timeout": "b4", "maxerrors": "5"}
        return {
            "mining.hello": lambda _: {**hello, "node": "hashrig"},
            "mining.subscribe": lambda _: f"s{self.extranonce}",
            "mining.authorize": lambda params: self.authorize(params) and self._TOKEN,
            "mining.noop": lambda _: True,
            "mining.hashrate": lambda _: True,
        }

    def success(self, result: object) -> Message:
        return {} if result is True else {"result": result}

    def failure(self, refusal: Refusal) -> Message:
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
        await self.judge_nonce_tail(job_id, tail)


class EthGetwork(_EthashMiner):
    name = "eth-getwork"
    submit_method = "eth_submitWork"

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {"eth_getWork": lambda _: self.package(self.newest_job), "eth_submitHashrate": lambda _: True}

    def success(self, result: object) -> Message:
        return {"jsonrpc": "2.0", "result": result}

    def failure(self, refusal: Refusal) -> Message:
        return {"jsonrpc": "2.0", "result": False, "error": {"code": refusal.code, "message": str(refusal)}}

    def announce(self, job: OpenJob) -> None:
        """The miner comes and asks."""

    async def submit(self, params: Any) -> None:
        await self.judge_solution(*fields.texts(params, 3))


class EthProxy(EthGetwork):
    name = "ethproxy"
    opening = ("eth_submitLogin",)

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {**super().methods(), "eth_submitLogin": self.authorize}

    async def handle(self, request: Message) -> None:
        match request:
            case {"method": "eth_submitLogin", "params": [str(wallet), *rest], "worker": str(worker)} if (
                worker
            ):
                request = {**request, "params": [f"{wallet}.{worker}", *rest]}
        await super().handle(request)

    def package(self, job: OpenJob) -> list[str]:
        return [*super().package(job), hex(job.sent.height)]

    def announce(self, job: OpenJob) -> None:
        if len(self.jobs) > 1:  # The first job waits for eth_getWork.
            self.send({"id": 0, **self.success(self.package(job))})
