"""Stratum V1, with version rolling (BIP 310) and NiceHash's extranonce subscription."""

import re
from dataclasses import replace

from hashrig.pools import Context, Job, Notice, Outcome, Reply, Share, fields
from hashrig.pools.dialects.coinbase import CoinbaseTemplate
from hashrig.pools.protocol import limits
from hashrig.pools.protocol.stratum import StratumConversation

VERSION_MASK = 0x1FFFE000
_MININGCORE_SESSION = re.compile(r"\b0H[0-9A-V]{11}\b")
"""miningcore names a connection by its clock, in 13 digits of base 32."""
_MININGCORE_COINBASE = b"Miningcore"


class Stratum(StratumConversation):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._extranonce: tuple[bytes, int] = b"", 0
        self._extranonce_changed = False
        self._program = ""
        self._mask: int | None = None
        """The mask is None until the pool grants version rolling."""
        self.handlers |= {
            "mining.set_extranonce": self._set_extranonce,
            "mining.set_version_mask": self._set_version_mask,
        }

    def start(self) -> None:
        if self.context.format.version_rolling and self.context.pool.version_rolling:
            wanted = {"version-rolling.mask": f"{VERSION_MASK:08x}", "version-rolling.min-bit-count": 2}
            self.request_extra("mining.configure", [["version-rolling"], wanted], self._on_configured)
        super().start()

    def submit(self, share: Share) -> int | Outcome:
        template = _template(share.job)
        version = template.version_of(share.version)
        if (version ^ template.version) & ~(self._mask or 0):
            return Outcome("dropped", "the pool has withdrawn version bits that it uses", stale=True)
        params = [
            self.context.user,
            share.job.reference,
            template.extranonce2(share.roll).hex(),
            f"{template.time_of(share.roll):08x}",
            f"{share.nonce:08x}",
        ]
        if self._mask is not None:
            params.append(f"{version & self._mask:08x}")
        return self.request_verdict("mining.submit", params)

    def judge(self, reply: Reply) -> Outcome:
        outcome, job, context = reply.outcome(), self.job, self.context
        # Some pools judge by a new difficulty before its job, and those rejects say nothing.
        if job and job.difficulty == float(self.difficulty) and context.pool_multiplier.refuted_by(outcome):
            self.emit(
                Notice(f"shares are rejected, so the difficulty multiplier is {context.multiplier} again")
            )
            self._issue(replace(job, target=context.target(self.difficulty), clean=True))
        return outcome

    def _choose_multiplier(self, coinbase: bytes) -> None:
        program = "miningcore" if _MININGCORE_COINBASE in coinbase else self._program
        if not self.context.pool.difficulty_multiplier and (
            notice := self.context.pool_multiplier.choose(program, self.context.format)
        ):
            self.emit(notice)

    def _on_configured(self, reply: Reply) -> None:
        match reply.result:
            case {"version-rolling": True, "version-rolling.mask": mask}:
                self._use_mask(mask)

    def _set_version_mask(self, params: object) -> None:
        if self._mask is not None:
            self._use_mask(fields.items(params, 1)[0])

    def _use_mask(self, value: object) -> None:
        """A mask applies at once, so the running job is issued again under it."""
        mask = fields.hex_number(value, "the version mask", 32)
        if mask != self._mask:
            self._mask = mask
            if self.job:
                self._issue(replace(self.job, clean=False))

    def on_subscribed(self, reply: Reply) -> None:
        if not isinstance(reply.result, list):
            raise self.misunderstood("mining.subscribe", reply)
        subscriptions, extranonce1, size, *_ = fields.items(reply.result, 3, "the result")
        self._set_extranonce([extranonce1 or "", size])
        self._program = "miningcore" if _MININGCORE_SESSION.search(str(subscriptions)) else ""

    def _set_extranonce(self, params: object) -> None:
        first, size, *_ = fields.items(params, 2)
        extranonce1 = fields.octets(first, "extranonce1")
        if len(extranonce1) > limits.EXTRANONCE1_BYTES:
            raise ValueError(f"extranonce1 is longer than {limits.EXTRANONCE1_BYTES} bytes")
        extranonce = extranonce1, fields.whole(size, "the extranonce2 size", 0, limits.EXTRANONCE2_BYTES)
        self._extranonce_changed |= self.job is not None and extranonce != self._extranonce
        self._extranonce = extranonce

    def on_notify(self, params: object) -> None:
        match params:
            case [_, str(), str(word), *rest] if len(rest) < 5 and len(word.removeprefix("0x")) == 64:
                raise self.wrong_pool("jobs with a header hash and a seed")
        name, previous, head, tail, branches, version, bits, time, *rest = fields.items(params, 8)
        branches = fields.items(branches, 0, "the merkle branch")
        if len(branches) > limits.MERKLE_BRANCHES:
            raise ValueError(f"{len(branches)} merkle branches are more than {limits.MERKLE_BRANCHES}")
        extranonce1, size = self._extranonce
        template = CoinbaseTemplate(
            version=int.from_bytes(fields.octets(version, "version", 4)),
            previous=fields.swap4(fields.octets(previous, "prevhash", 32)),
            head=fields.octets(head, "coinb1") + extranonce1,
            extranonce2_size=size,
            tail=fields.octets(tail, "coinb2"),
            branches=tuple(fields.octets(branch, "a merkle branch", 32) for branch in branches),
            time=int.from_bytes(fields.octets(time, "ntime", 4)),
            bits=int.from_bytes(fields.octets(bits, "nbits", 4)),
            coinbase_hash=self.context.format.coinbase_hash,
            # Without an extranonce1, other rigs get the very same coinbase.
            first_extranonce2=0 if extranonce1 else int.from_bytes(self.context.random_bytes(size)),
        )
        name = fields.job_id(name)
        if self.job is None:
            self._choose_multiplier(template.head + template.tail)
        job = Job(
            str(name),
            template,
            self.context.target(self.difficulty),
            # After a new extranonce the pool builds other coinbases, so older shares would fail.
            clean=(bool(rest) and fields.flag(rest[0])) or self._extranonce_changed,
            difficulty=float(self.difficulty),
            reference=name,
        )
        self._issue(job)
        self._extranonce_changed = False

    def _issue(self, job: Job) -> None:
        template = replace(_template(job), version_mask=(self._mask or 0) & VERSION_MASK)
        self.announce(replace(job, template=template))


def _template(job: Job) -> CoinbaseTemplate:
    assert isinstance(job.template, CoinbaseTemplate)
    return job.template
