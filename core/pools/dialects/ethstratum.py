"""EthereumStratum/1.0.0, and the plain Ethash stratum that came before it."""

from dataclasses import replace

from hashrig.pools import fields
from hashrig.pools.context import Context
from hashrig.pools.dialects import eth
from hashrig.pools.dialects.base import StratumBase
from hashrig.pools.events import Greeted, NewJob, PoolError
from hashrig.pools.job import Job, Outcome, Share
from hashrig.pools.reply import Reply

PROTOCOL = "EthereumStratum/1.0.0"


class PrefixedNonces(StratumBase):
    """For the dialects in which the pool sets the start of the nonce, with effect from its next job."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.extranonce = eth.Extranonce.none()
        self._in_use = self.extranonce

    def issue(self, job: Job) -> None:
        changed, self._in_use = self.extranonce != self._in_use, self.extranonce
        self.announce(replace(job, nonces=self._in_use.nonces, clean=job.clean or changed))

    def own_digits(self, share: Share) -> str:
        return self._in_use.rest_of(share.nonce)


class SubscribedNonces(PrefixedNonces):
    """For those in which the reply to mining.subscribe has the first prefix. A job may overtake it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._subscribed = False
        self._early_job: Job | None = None
        self.handlers["mining.set_extranonce"] = self._set_extranonce

    def subscribed(self, prefix: object) -> None:
        try:
            self._set_extranonce([prefix or ""])
        except ValueError as error:
            raise PoolError("dialect", f"the reply to mining.subscribe cannot be used: {error}") from None
        self._subscribed = True
        self.emit(Greeted())
        self.authorize()
        if self._early_job:
            self.issue(self._early_job)

    def offer(self, job: Job) -> None:
        if self._subscribed:
            self.issue(job)
        else:
            self._early_job = job

    def _set_extranonce(self, params: object) -> None:
        self.extranonce = self.extranonce.changed_to(fields.items(params, 1)[0])


class EthStratum1(SubscribedNonces):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.handlers["mining.notify"] = self._notify

    def start(self) -> None:
        self.request("mining.subscribe", [self.context.agent, PROTOCOL], self._on_subscribed)

    def submit(self, share: Share) -> int | Outcome:
        params = [self.context.user, share.job.reference, self.own_digits(share)]
        return self.request_verdict("mining.submit", params)

    def _on_subscribed(self, reply: Reply) -> None:
        result = reply.result
        # Other dialects answer with a list too, so detection needs the protocol's name in it.
        named = self.context.pool.dialect is not None
        if not isinstance(result, list) or len(result) < 2 or not (named or PROTOCOL in str(result[0])):
            raise self.misunderstood("mining.subscribe", reply)
        self.subscribed(result[1])

    def _notify(self, params: object) -> None:
        name, seed, header, *rest = fields.items(params, 3)
        name = fields.job_id(name)
        job = Job(
            str(name),
            eth.header(header),
            self.context.target(self.difficulty),
            clean=bool(rest) and fields.flag(rest[0]),
            epoch=eth.epoch(self.context, seed),
            difficulty=float(self.difficulty),
            reference=name,
        )
        self.offer(job)


class EthStratum0(StratumBase):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._nonces = eth.Extranonce.none().nonces
        self.handlers["mining.notify"] = self._notify

    def start(self) -> None:
        self.request("mining.subscribe", [], self._on_subscribed)

    def submit(self, share: Share) -> int | Outcome:
        params = [self.context.user, share.job.reference, *eth.solution(share)]
        return self.request_verdict("mining.submit", params)

    def _on_subscribed(self, reply: Reply) -> None:
        match reply.result:
            case [_, str(), int()]:
                name = self.context.algorithm.name
                raise PoolError("dialect", f"the pool speaks Stratum V1, so it does not mine {name}")
            case None | False:
                raise self.misunderstood("mining.subscribe", reply)
        self.emit(Greeted())
        self.request("mining.authorize", self.login, self.on_login)

    def _notify(self, params: object) -> None:
        name, *package = fields.items(params, 4)
        name = fields.job_id(name)
        job = eth.package_job(self.context, package, self._nonces)
        self.emit(NewJob(replace(job, id=str(name), reference=name, clean=package[3:4] == [True])))
