"""The Stratum of Xelis pools. The subscription gives the extranonce and the key that end every header."""

from hashrig.pools import (
    Context,
    FixedHeader,
    Job,
    Nonces,
    Notice,
    Outcome,
    PoolError,
    Reply,
    Share,
    StratumConversation,
    fields,
)

_NAMES = ("xel/v3", "xel/2", "xel/3")
"""The names without a v count versions from 0, except at unMineable."""
_WARNING_LEVELS = (1, 2)


class XelisStratum(StratumConversation):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._extranonce = self._public_key = bytes(32)
        self.handlers |= {
            "mining.set_extranonce": self._set_extranonce,
            "mining.ping": self._pong,
            "mining.print": self._print,
        }

    def start(self) -> None:
        self.subscribe([self.context.agent, [_NAMES[0]]])

    @property
    def login(self) -> list[str]:
        """A wallet, a worker and a password. Kryptex takes its `wallet/worker` whole."""
        context = self.context
        if "/" in context.user:
            return [context.user, context.password]
        wallet, worker = context.wallet_and_worker
        return [wallet, worker or "default", context.password]

    def submit(self, share: Share) -> int | Outcome:
        return self.request_verdict(
            "mining.submit", [self.login[-2], share.job.reference, f"{share.nonce:016x}"]
        )

    def report_rate(self, hashes_per_second: float) -> None:
        self.request_extra("mining.hashrate", [round(hashes_per_second)])

    def on_subscribed(self, reply: Reply) -> None:
        _, extranonce, _, key = fields.items(reply.result, 4, "the result")[:4]
        self._extranonce, self._public_key = _padded(extranonce), fields.octets(key, "the public key", 32)

    def on_notify(self, params: object) -> None:
        name, time, work_hash, algorithm, *rest = fields.items(params, 4)
        if not isinstance(algorithm, str):
            raise ValueError("the algorithm is not text")
        if algorithm.lower() not in _NAMES:
            raise PoolError("job", f"the pool's job is for {self.context.clean(algorithm, 40)}, not xel/v3")
        name, milliseconds = fields.job_id(name), fields.hex_number(time, "the time", 64)
        start = fields.octets(work_hash, "the work hash", 32) + milliseconds.to_bytes(8)
        job = Job(
            str(name),
            FixedHeader(start + self._extranonce + self._public_key),
            self.context.target(self.difficulty),
            clean=fields.flag(rest[0]) if rest else True,
            nonces=Nonces(0, 2**64),
            difficulty=float(self.difficulty),
            reference=name,
        )
        self.announce(job)

    def _set_extranonce(self, params: object) -> None:
        """It applies from the next job."""
        extranonce, _, key = [*fields.items(params, 1), None, None][:3]
        public_key = fields.octets(key, "the public key", 32) if key else self._public_key
        self._extranonce, self._public_key = _padded(extranonce), public_key

    def _pong(self, params: object) -> None:
        identifier = self.current_message.get("id")
        self.send_message(
            {"id": identifier if isinstance(identifier, int | str) else None, "method": "mining.pong"}
        )

    def _print(self, params: object) -> None:
        level, text = fields.items(params, 2)[:2]
        self.emit(Notice(f"the pool says: {self.context.clean(text)}", warning=level in _WARNING_LEVELS))


def _padded(extranonce: object) -> bytes:
    if len(data := fields.octets(extranonce, "the extranonce")) > 32:
        raise ValueError("the extranonce has more than 32 bytes")
    return data.ljust(32, b"\0")
