"""The base of the Stratum dialects whose extranonce is the start of a 64-bit nonce."""

from dataclasses import replace

from hashrig.pools.protocol import fields
from hashrig.pools.protocol.context import Context
from hashrig.pools.protocol.job import Job, Share
from hashrig.pools.protocol.reply import Reply
from hashrig.pools.protocol.stratum import StratumConversation


class NoncePrefixStratum(StratumConversation):
    """`announce` gives each job the nonces that the pool's prefix leaves. A new prefix applies from then."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._prefix = self._next_prefix = ""
        self.handlers["mining.set_extranonce"] = lambda params: self.set_prefix(fields.items(params, 1)[0])

    def on_subscribed(self, reply: Reply) -> None:
        match reply.result:
            case [_, prefix, *_]:
                self.set_prefix(prefix or "")
            case result if result is not True:
                raise self.misunderstood("mining.subscribe", reply)

    def set_prefix(self, digits: object) -> None:
        """Raises ValueError unless `digits` is hex that leaves enough nonces."""
        fields.nonce_prefix(digits)
        self._next_prefix = fields.hex_digits(digits, "the extranonce")

    def announce(self, job: Job) -> None:
        changed, self._prefix = self._next_prefix != self._prefix, self._next_prefix
        nonces = fields.nonce_prefix(self._prefix) if self._prefix else self.context.random_nonces()
        super().announce(replace(job, nonces=nonces, clean=job.clean or changed))

    def nonce_after_prefix(self, share: Share) -> str:
        return f"{share.nonce:016x}"[len(self._prefix) :]
