"""EthereumStratum/1.0.0, and the plain Ethash stratum that came before it."""

import re
from dataclasses import replace

from hashrig.pools import (
    Context,
    Job,
    NoncePrefixStratum,
    Outcome,
    PoolError,
    Reply,
    Share,
    fields,
)
from hashrig_plugins.common import eth_work

PROTOCOL = "EthereumStratum/1.0.0"


class EthStratum1(NoncePrefixStratum):
    def start(self) -> None:
        self.subscribe([self.context.agent, PROTOCOL])

    def submit(self, share: Share) -> int | Outcome:
        params = [self.context.user, share.job.reference, self.nonce_after_prefix(share)]
        return self.request_verdict("mining.submit", params)

    def report_rate(self, hashes_per_second: float) -> None:
        self.request_extra("eth_submitHashrate", eth_work.rate_report(self.context, hashes_per_second))

    def on_subscribed(self, reply: Reply) -> None:
        if not isinstance(reply.result, list):
            raise self.misunderstood("mining.subscribe", reply)
        super().on_subscribed(reply)

    def on_notify(self, params: object) -> None:
        name, seed, header, *rest = fields.items(params, 3)
        name = fields.job_id(name)
        has_boundary = rest and isinstance(rest[0], str) and len(rest[0]) > len("false")
        if has_boundary and eth_work.is_hash(header) and self.job is None:
            raise PoolError("dialect", f"the pool's jobs carry a target, which those of {PROTOCOL} do not")
        job = Job(
            str(name),
            eth_work.header(header),
            self.context.target(self.difficulty),
            clean=bool(rest) and fields.flag(rest[0]),
            epoch=eth_work.epoch(self.context, seed),
            difficulty=float(self.difficulty),
            reference=name,
        )
        self.announce(job)


class EthStratum0(NoncePrefixStratum):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.handlers["mining.set_difficulty"] = lambda params: None  # Each job has its own target.

    def start(self) -> None:
        self.subscribe([])

    def submit(self, share: Share) -> int | Outcome:
        params = [self.context.user, share.job.reference, *eth_work.solution(share)]
        return self.request_verdict("mining.submit", params)

    def report_rate(self, hashes_per_second: float) -> None:
        self.request_extra("eth_submitHashrate", eth_work.rate_report(self.context, hashes_per_second))

    def on_subscribed(self, reply: Reply) -> None:
        """This dialect has no extranonce, but a proxy in front of the pool may give one."""
        match reply.result:
            case [_, str(prefix), int()] if re.fullmatch("[0-9a-fA-F]{1,8}", prefix):
                self.set_prefix(prefix)

    def authorize(self) -> None:
        self.request("mining.authorize", self.login, self.on_login)

    def on_notify(self, params: object) -> None:
        match params:
            case [_, _, _, _, bool(), int(), str(bits)] if len(bits) == 8:
                raise self.wrong_pool("jobs with a height and nbits, as ProgPoW pools do")
            case [_, _, header] | [_, _, header, bool()] if eth_work.is_hash(header) and self.job is None:
                raise PoolError("dialect", f"the pool's jobs carry no target, like those of {PROTOCOL}")
        name, *package = fields.items(params, 4)
        name = fields.job_id(name)
        job = eth_work.package_job(self.context, package, self.context.random_nonces())
        self.announce(replace(job, id=str(name), reference=name, clean=package[3:4] == [True]))
