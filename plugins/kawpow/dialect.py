"""The Stratum of KawPow pools. Jobs name their height, and shares carry the whole nonce."""

from hashrig.pools import (
    Context,
    Job,
    NoncePrefixStratum,
    Notice,
    Outcome,
    Share,
    fields,
)
from hashrig_plugins.common import eth_work


class KawpowStratum(NoncePrefixStratum):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._target: int | None = None
        self._seed_was_odd = False
        self.handlers["mining.set_target"] = self._set_target
        # Every target is spelled out, and pools differ on what a difficulty means.
        self.handlers["mining.set_difficulty"] = lambda params: None

    def submit(self, share: Share) -> int | Outcome:
        solution = eth_work.solution(share)
        return self.request_verdict("mining.submit", [self.context.user, share.job.reference, *solution])

    def report_rate(self, hashes_per_second: float) -> None:
        self.request_extra("eth_submitHashrate", eth_work.rate_report(self.context, hashes_per_second))

    def _set_target(self, params: object) -> None:
        self._target = fields.target(fields.items(params, 1)[0])

    def on_notify(self, params: object) -> None:
        match params:
            case [_, first, second, *rest] if len(rest) < 3 and all(map(eth_work.is_hash, (first, second))):
                raise self.wrong_pool("jobs without a height, as Ethash pools do")
        name, header, seed, boundary, clean, height = fields.items(params, 6)[:6]
        name, height = fields.job_id(name), fields.whole(height, "the height", 0, 2**32 - 1)
        target = self._target if self._target and not boundary else fields.target(boundary)
        job = Job(
            str(name),
            eth_work.header(header),
            target,
            clean=fields.flag(clean),
            epoch=self._epoch(height, seed),
            height=height,
            difficulty=self.context.difficulty(target),
            reference=name,
        )
        self.announce(job)

    def _epoch(self, height: int, seed: object) -> int:
        """The height decides. A seed of another epoch hints at a coin with other rules."""
        algorithm = self.context.algorithm
        if algorithm.dataset is None:
            return 0
        epoch = algorithm.dataset.epoch(algorithm.dataset.epoch_at(height))
        if not self._seed_was_odd and str(seed).lower().removeprefix("0x") != epoch.seed.hex():
            self._seed_was_odd = True
            self.emit(Notice(f"the seed is not that of block {height}; does the pool mine {algorithm.name}?"))
        return epoch.number
