"""EthereumStratum/2.0.0 (EIP-1571). Numbers are hex strings, and success is a reply with no error."""

from hashrig.pools import (
    Context,
    Greeted,
    Job,
    LoggedIn,
    NoncePrefixStratum,
    Notice,
    Outcome,
    PoolError,
    Reply,
    Share,
    fields,
)
from hashrig_plugins.common import eth_work

PROTOCOL = "EthereumStratum/2.0.0"
_ACCEPTED_CODES = range(200, 300)
_STALE_CODE = 202


class EthStratum2(NoncePrefixStratum):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._token: object = context.user
        self._epoch: int | None = None
        self._target = context.target(self.difficulty)
        self.handlers |= {
            "mining.set": self._set,
            "mining.reconnect": self._reconnect,
            "mining.bye": self._bye,
        }

    def start(self) -> None:
        address = self.context.pool.address
        hello = {"agent": self.context.agent, "host": address.host, "port": f"{address.port:x}"}
        self.request("mining.hello", {**hello, "proto": PROTOCOL}, self._on_hello)

    def submit(self, share: Share) -> int | Outcome:
        params = [share.job.reference, self.nonce_after_prefix(share), self._token]
        return self.request_verdict("mining.submit", params)

    def probe(self, attempt: int) -> None:
        self.request("mining.noop", None)

    def report_rate(self, hashes_per_second: float) -> None:
        self.request_extra("mining.hashrate", [f"{round(hashes_per_second):x}", self._token])

    def judge(self, reply: Reply) -> Outcome:
        if not _succeeded(reply):
            return reply.outcome()
        reason = "" if reply.error is None else reply.reason
        return Outcome("accepted", reason, stale=reply.code == _STALE_CODE)

    def _on_hello(self, reply: Reply) -> None:
        hello = reply.result
        if not isinstance(hello, dict) or hello.get("proto") != PROTOCOL:
            raise self.misunderstood("mining.hello", reply)
        if (encoding := hello.get("encoding", "plain")) != "plain":
            raise PoolError("dialect", f"the encoding {self.context.clean(encoding, 40)} is not supported")
        self.emit(Greeted())
        self.request("mining.subscribe", None, self._on_session)
        if hello.get("timeout"):
            self.keepalive = fields.hex_number(hello["timeout"], "the timeout", 32) or None

    def _on_session(self, reply: Reply) -> None:
        if not _succeeded(reply):
            raise self.refused(reply)
        self.request("mining.authorize", self.login, self._on_authorized)

    def _on_authorized(self, reply: Reply) -> None:
        if not _succeeded(reply):
            raise self.refused(reply)
        if isinstance(reply.result, str):
            self._token = reply.result
        self.emit(LoggedIn())

    def _set(self, params: object) -> None:
        params = fields.members(params)
        epoch, target = self._epoch, self._target
        if "epoch" in params:
            epoch = self._supported(fields.hex_number(params["epoch"], "the epoch", 32))
        if "target" in params:
            target = fields.target(params["target"])
        if "extranonce" in params:
            self.set_prefix(params["extranonce"])
        self._epoch, self._target = epoch, target
        ours = self.context.algorithm
        if (theirs := str(params.get("algo", ours.name)).lower()) not in (ours.name, *ours.aliases):
            self.emit(
                Notice(f"the pool says that it mines {self.context.clean(theirs, 40)}, not {ours.name}")
            )

    def _supported(self, epoch: int) -> int:
        dataset = self.context.algorithm.dataset
        return dataset.epoch(epoch).number if dataset else 0

    def on_notify(self, params: object) -> None:
        name, block, header, *rest = fields.items(params, 3)
        name, height = fields.job_id(name), fields.hex_number(block, "the height", 40)
        epoch, dataset = self._epoch, self.context.algorithm.dataset
        if epoch is None:
            epoch = self._supported(height // dataset.epoch_blocks) if dataset else 0
        job = Job(
            str(name),
            eth_work.header(header),
            self._target,
            clean=bool(rest) and fields.flag(rest[0]),
            epoch=epoch,
            height=height,
            difficulty=self.context.difficulty(self._target),
            reference=name,
        )
        self.announce(job)

    def _reconnect(self, params: object) -> None:
        where = params if isinstance(params, dict) else {}
        port = where.get("port")
        if isinstance(port, str) and port:
            port = fields.hex_number(port, "the port", 16)
        self.handlers["client.reconnect"]([where.get("host"), port])

    def _bye(self, params: object) -> None:
        raise PoolError("connect", "the pool said goodbye")


def _succeeded(reply: Reply) -> bool:
    return reply.result is not False if reply.error is None else reply.code in _ACCEPTED_CODES
