"""The pool's side of Zano's eth-proxy, as Zano's node speaks it."""

from hashrig.algorithm import Algorithm
from hashrig.testing.pool import OpenJob
from hashrig_plugins.common.ethproxy_pool import EthProxySession


class ZanoSession(EthProxySession):
    @classmethod
    def starting_target(cls, algorithm: Algorithm) -> int:
        return 2**243

    def package(self, job: OpenJob) -> list[str]:
        return [*super().package(job)[:3], f"0x{job.sent.height:016x}"]

    def announce(self, job: OpenJob) -> None:
        if len(self.jobs) > 1 and not self.pool.faults.no_pushes:
            self.send(self.success(self.package(job)))
