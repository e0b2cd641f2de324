"""The Stratum of Conflux's node and pools. The subscription is the login, and jobs spell out their target."""

from hashrig.pools import (
    Context,
    FixedHeader,
    Greeted,
    Job,
    JsonConversation,
    NewJob,
    Nonces,
    Outcome,
    Reply,
    Share,
    fields,
)


class ConfluxStratum(JsonConversation):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.envelope = {"jsonrpc": "2.0"}
        self.handlers["mining.notify"] = self._on_notify
        start, count = context.random_nonces()
        # The kernel hashes whole groups of 32 nonces.
        self._nonces = Nonces(start - start % 32, count)

    def start(self) -> None:
        self.request("mining.subscribe", [self.context.user, self.context.password], self._on_login)

    def probe(self, attempt: int) -> None:
        self.request("mining.subscribe", [self.context.user, self.context.password])

    def submit(self, share: Share) -> int | Outcome:
        solution = [hex(share.nonce), f"0x{share.work.header.hex()}"]
        return self.request_verdict("mining.submit", [self.context.user, share.job.reference, *solution])

    def _on_login(self, reply: Reply) -> None:
        another_stratum = isinstance(reply.result, list) and False not in reply.result[:1]
        if not reply.approved and (another_stratum or reply.unknown_method):
            raise self.misunderstood("mining.subscribe", reply)
        self.emit(Greeted())
        self.on_login(reply)

    def _on_notify(self, params: object) -> None:
        name, height, header, boundary = fields.items(params, 4)[:4]
        name, height = fields.job_id(name), fields.whole(height, "the height", 0, 2**48)
        # A hash must be below the boundary, which is 2^256 at difficulty 1.
        if not 0 < (target := fields.hex_number(boundary, "the target", 257) - 1) < 2**256:
            raise ValueError("the target is not from 2 to 2^256")
        dataset, nonces = self.context.algorithm.dataset, self._nonces
        if prefix := self.current_message.get("xn"):  # NiceHash's extranonce.
            nonces = fields.nonce_prefix(prefix)
        job = Job(
            str(name),
            FixedHeader(fields.octets(header, "the header hash", 32)),
            target,
            clean=False,
            nonces=nonces,
            epoch=dataset.epoch(dataset.epoch_at(height)).number if dataset else 0,
            height=height,
            difficulty=self.context.difficulty(target),
            reference=name,
        )
        self._nonces = nonces
        self.emit(NewJob(job))
