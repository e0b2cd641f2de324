"""Stratum V1, with version rolling (BIP 310) and NiceHash's extranonce subscription."""

from dataclasses import replace

from hashrig.pools import fields, limits
from hashrig.pools.context import Context
from hashrig.pools.dialects.base import StratumBase
from hashrig.pools.dialects.coinbase import CoinbaseTemplate
from hashrig.pools.events import Greeted, PoolError
from hashrig.pools.job import Job, Outcome, Share
from hashrig.pools.reply import Reply

VERSION_MASK = 0x1FFFE000


class Stratum(StratumBase):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._extranonce: tuple[bytes, int] | None = None
        self._extranonce_changed = False
        self._mask: int | None = None
        """None until the pool grants version rolling."""
        self._early_job: Job | None = None
        self.handlers |= {
            "mining.notify": self._notify,
            "mining.set_extranonce": self._set_extranonce,
            "mining.set_version_mask": self._set_version_mask,
        }

    def start(self) -> None:
        if self.context.format.version_rolling and self.context.pool.version_rolling:
            wishes = {"version-rolling.mask": f"{VERSION_MASK:08x}", "version-rolling.min-bit-count": 2}
            self.request_extra("mining.configure", [["version-rolling"], wishes], self._on_configured)
        self.request("mining.subscribe", [self.context.agent], self._on_subscribed)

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

    def _on_subscribed(self, reply: Reply) -> None:
        if not isinstance(reply.result, list):
            raise self.misunderstood("mining.subscribe", reply)
        try:
            self._set_extranonce(fields.items(reply.result, 3, "the result")[1:])
        except ValueError as error:
            raise PoolError("dialect", f"the reply to mining.subscribe is not Stratum V1: {error}") from None
        self.emit(Greeted())
        self.authorize()
        if self._early_job:
            self._bind_extranonce(self._early_job)

    def _set_extranonce(self, params: object) -> None:
        first, size, *_ = fields.items(params, 2)
        extranonce1 = fields.octets(first, "extranonce1")
        if len(extranonce1) > limits.EXTRANONCE1_BYTES:
            raise ValueError(f"extranonce1 is longer than {limits.EXTRANONCE1_BYTES} bytes")
        extranonce = extranonce1, fields.whole(size, "the extranonce2 size", 0, limits.EXTRANONCE2_BYTES)
        self._extranonce_changed |= self.job is not None and extranonce != self._extranonce
        self._extranonce = extranonce

    def _notify(self, params: object) -> None:
        name, previous, head, tail, branches, version, bits, time, *rest = fields.items(params, 8)
        branches = fields.items(branches, 0, "the merkle branch")
        if len(branches) > limits.MERKLE_BRANCHES:
            raise ValueError(f"{len(branches)} merkle branches are more than {limits.MERKLE_BRANCHES}")
        template = CoinbaseTemplate(
            version=int.from_bytes(fields.octets(version, "version", 4)),
            previous=fields.swap4(fields.octets(previous, "prevhash", 32)),
            head=fields.octets(head, "coinb1"),
            extranonce2_size=0,
            tail=fields.octets(tail, "coinb2"),
            branches=tuple(fields.octets(branch, "a merkle branch", 32) for branch in branches),
            time=int.from_bytes(fields.octets(time, "ntime", 4)),
            bits=int.from_bytes(fields.octets(bits, "nbits", 4)),
            coinbase_hash=self.context.format.coinbase_hash,
        )
        name = fields.job_id(name)
        job = Job(
            str(name),
            template,
            self.context.target(self.difficulty),
            clean=bool(rest) and fields.flag(rest[0]),
            difficulty=float(self.difficulty),
            reference=name,
        )
        self._bind_extranonce(job)

    def _bind_extranonce(self, job: Job) -> None:
        if self._extranonce is None:
            self._early_job = job
            return
        extranonce1, size = self._extranonce
        template = replace(_template(job), head=_template(job).head + extranonce1, extranonce2_size=size)
        # From this job on the pool builds coinbases with the new extranonce, so older shares would fail.
        self._issue(replace(job, template=template, clean=job.clean or self._extranonce_changed))
        self._extranonce_changed = False

    def _issue(self, job: Job) -> None:
        template = replace(_template(job), version_mask=(self._mask or 0) & VERSION_MASK)
        self.announce(replace(job, template=template))


def _template(job: Job) -> CoinbaseTemplate:
    assert isinstance(job.template, CoinbaseTemplate)
    return job.template
