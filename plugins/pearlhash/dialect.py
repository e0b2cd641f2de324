"""The miner's side of the dialect that Pearl's pools share: Stratum's methods, with named parameters."""

import base64
import gzip

from hashrig.pools import (
    Context,
    FixedHeader,
    Job,
    Nonces,
    PoolError,
    Reply,
    Share,
    StratumConversation,
    fields,
)

CERT_VERSION = 3
_PREVIOUS_BLOCK = slice(4, 36)


class PearlStratum(StratumConversation):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        del self.handlers["mining.set_difficulty"]  # Every job states its own target.
        wallet, worker = context.wallet_and_worker
        self._names = {"wallet": wallet, "worker": worker}
        self._gzip = False
        self._previous_block = b""

    def start(self) -> None:
        self.sent_extras = self.context.extras
        self.request("mining.authorize", self.login, self._on_authorized)

    @property
    def login(self) -> dict[str, str]:
        password = self.context.password
        return (
            self._names
            | {"agent": self.context.agent}
            | ({"password": password} if password not in ("", "x") else {})
            | ({"type": "v2"} if self.context.extras else {})
        )

    def _on_authorized(self, reply: Reply) -> None:
        """A pool that repeats the type `v2` wants its proofs gzipped."""
        self.on_login(reply)
        self._gzip = self.current_message.get("type") == "v2"

    def on_notify(self, params: object) -> None:
        members = fields.members(params)
        self._require_version(members.get("cert_version"))
        name = fields.job_id(members.get("job_id"))
        header = fields.octets(members.get("header"), "the header", self.context.format.header_bytes)
        target = fields.target(fields.octets(members.get("target"), "the target", 32).hex())
        height = fields.whole(members.get("height") or 0, "the height", 0, 2**32 - 1)
        clean, self._previous_block = header[_PREVIOUS_BLOCK] != self._previous_block, header[_PREVIOUS_BLOCK]
        difficulty = self.context.difficulty(target)
        self.announce(
            Job(str(name), FixedHeader(header), target, clean, Nonces(0, 2**64), 0, height, difficulty, name)
        )

    def _require_version(self, value: object) -> None:
        """A job that states no version is mined. After a fork, that pool fails by its rejections."""
        if value not in (None, CERT_VERSION, str(CERT_VERSION)):
            raise PoolError(
                "job",
                f"the job has certificate version {self.context.clean(value, 20)}, and hashrig mines only "
                f"version {CERT_VERSION}; Pearl has probably forked, so look for a newer hashrig",
            )

    def submit(self, share: Share) -> int:
        proof = gzip.compress(share.digest.extra, mtime=0) if self._gzip else share.digest.extra
        members = {"job_id": share.job.reference, "plain_proof": base64.b64encode(proof).decode()}
        return self.request_verdict("mining.submit", self._names | members)
