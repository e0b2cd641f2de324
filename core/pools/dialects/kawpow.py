"""The Stratum of KawPow pools. Jobs name their height, and shares carry the whole nonce."""

from hashrig.pools import fields
from hashrig.pools.context import Context
from hashrig.pools.dialects import eth
from hashrig.pools.dialects.ethstratum import SubscribedNonces
from hashrig.pools.events import Notice, PoolError
from hashrig.pools.job import Job, Outcome, Share
from hashrig.pools.reply import Reply


class KawpowStratum(SubscribedNonces):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._target: int | None = None
        self._seed_was_odd = False
        self.handlers |= {"mining.notify": self._notify, "mining.set_target": self._set_target}
        # Every target is spelled out, and pools differ on what a difficulty means.
        self.handlers["mining.set_difficulty"] = lambda params: None

    def start(self) -> None:
        self.request("mining.subscribe", [self.context.agent], self._on_subscribed)

    def submit(self, share: Share) -> int | Outcome:
        params = [self.context.user, share.job.reference, *eth.solution(share)]
        return self.request_verdict("mining.submit", params)

    def _on_subscribed(self, reply: Reply) -> None:
        match reply.result:
            case [[*_], str(), int()]:
                name = self.context.algorithm.name
                raise PoolError("dialect", f"the pool speaks Stratum V1, so it does not mine {name}")
            case [_, prefix, *_]:
                self.subscribed(prefix)
            case True:
                self.subscribed("")
            case _:
                raise self.misunderstood("mining.subscribe", reply)

    def _set_target(self, params: object) -> None:
        self._target = fields.target(fields.items(params, 1)[0])

    def _notify(self, params: object) -> None:
        name, header, seed, boundary, clean, height = fields.items(params, 6)[:6]
        name, height = fields.job_id(name), fields.whole(height, "the height", 0, 2**32 - 1)
        target = self._target if self._target and not boundary else fields.target(boundary)
        job = Job(
            str(name),
            eth.header(header),
            target,
            clean=fields.flag(clean),
            epoch=self._epoch(height, seed),
            height=height,
            difficulty=self.context.difficulty(target),
            reference=name,
        )
        self.offer(job)

    def _epoch(self, height: int, seed: object) -> int:
        """The height decides. A seed of another epoch hints at a coin with other rules."""
        algorithm = self.context.algorithm
        if algorithm.dataset is None:
            return 0
        epoch = algorithm.dataset.epoch(height // algorithm.dataset.epoch_blocks)
        if not self._seed_was_odd and str(seed).lower().removeprefix("0x") != epoch.seed.hex():
            self._seed_was_odd = True
            self.emit(Notice(f"the seed is not that of block {height}; does the pool mine {algorithm.name}?"))
        return epoch.number
