"""The pool's side of eth-proxy and of eth_getWork. A job's `content` is its header hash."""

from collections.abc import Callable
from typing import Any

from hashrig.testing.pool import OpenJob, PoolSession, Refusal, fields


class PackageSession(PoolSession):
    """Sends work as `[header, seed, boundary]`, and takes shares as `[nonce, header, mix]`."""

    def package(self, job: OpenJob) -> list[str]:
        return [f"0x{job.content.hex()}", f"0x{self.seed(job).hex()}", f"0x{job.sent.target:064x}"]

    async def check_solution(self, nonce: str, header: str, mix: str) -> None:
        value = fields.number("the nonce", nonce, 8, "0x")
        claimed = fields.octets("the mix hash", mix, 32, "0x")
        job = self.job_with_content(fields.octets("the header hash", header, 32, "0x"))
        await self.check_share(job, job.content, value, claimed)


class EthGetworkSession(PackageSession):
    submit_method = "eth_submitWork"

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {"eth_getWork": lambda _: self.package(self.newest_job), "eth_submitHashrate": self.take_rate}

    def success(self, result: object) -> fields.Message:
        return {"jsonrpc": "2.0", "result": result}

    def failure(self, refusal: Refusal) -> fields.Message:
        return {"jsonrpc": "2.0", "result": False, "error": {"code": refusal.code, "message": str(refusal)}}

    def announce(self, job: OpenJob) -> None:
        """Nothing is pushed, because the miner polls for work."""

    async def submit(self, params: Any) -> None:
        await self.check_solution(*fields.texts(params, 3))


class EthProxySession(EthGetworkSession):
    opening = ("eth_submitLogin",)

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {
            **super().methods(),
            "eth_submitLogin": lambda params: self.log_in(*fields.texts(params, 1, 2)),
        }

    async def handle(self, request: fields.Message) -> None:
        match request:
            case {"method": "eth_submitLogin", "params": [str(wallet), *rest], "worker": str(worker)} if (
                worker
            ):
                request = {**request, "params": [f"{wallet}.{worker}", *rest]}
        await super().handle(request)

    def package(self, job: OpenJob) -> list[str]:
        return [*super().package(job), hex(job.sent.height)]

    def announce(self, job: OpenJob) -> None:
        # The first job waits for eth_getWork.
        if len(self.jobs) > 1 and not self.pool.faults.no_pushes:
            self.send({"id": 0, **self.success(self.package(job))})
