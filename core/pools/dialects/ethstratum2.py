"""EthereumStratum/2.0.0 (EIP-1571). Numbers are hex strings, and success is a reply with no error."""

from hashrig.pools import fields
from hashrig.pools.context import Context
from hashrig.pools.dialects import eth
from hashrig.pools.dialects.ethstratum import PrefixedNonces
from hashrig.pools.events import Greeted, LoggedIn, Notice, PoolError
from hashrig.pools.job import Job, Outcome, Share
from hashrig.pools.reply import Reply

PROTOCOL = "EthereumStratum/2.0.0"
_ACCEPTED_CODES = range(200, 300)
_STALE_CODE = 202


class EthStratum2(PrefixedNonces):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._token: object = context.user
        self._epoch: int | None = None
        self._target = context.target(self.difficulty)
        self.handlers |= {
            "mining.set": self._set,
            "mining.notify": self._notify,
            "mining.reconnect": self._reconnect,
            "mining.bye": self._bye,
        }

    def start(self) -> None:
        address = self.context.pool.address
        hello = {"agent": self.context.agent, "host": address.host, "port": f"{address.port:x}"}
        self.request("mining.hello", {**hello, "proto": PROTOCOL}, self._on_hello)

    def submit(self, share: Share) -> int | Outcome:
        return self.request_verdict(
            "mining.submit", [share.job.reference, self.own_digits(share), self._token]
        )

    def probe(self, attempt: int) -> None:
        self.request("mining.noop", None)

    def judge(self, reply: Reply) -> Outcome:
        if not _succeeded(reply):
            return reply.outcome()
        return Outcome(
            "accepted", "" if reply.error is None else reply.reason, stale=reply.code == _STALE_CODE
        )

    def _on_hello(self, reply: Reply) -> None:
        hello = reply.result
        if not isinstance(hello, dict) or hello.get("proto") != PROTOCOL:
            raise self.misunderstood("mining.hello", reply)
        if (encoding := hello.get("encoding", "plain")) != "plain":
            raise PoolError("dialect", f"the encoding {self.context.clean(encoding, 40)} is not supported")
        self.emit(Greeted())
        self.request("mining.subscribe", None, self._on_subscribed)
        if hello.get("timeout"):
            self.keepalive = fields.hex_number(hello["timeout"], "the timeout", 32) or None

    def _on_subscribed(self, reply: Reply) -> None:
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
        if not isinstance(params, dict):
            raise ValueError("params is not an object")
        epoch, target, extranonce = self._epoch, self._target, self.extranonce
        if "epoch" in params:
            epoch = self._supported(fields.hex_number(params["epoch"], "the epoch", 32))
        if "target" in params:
            target = fields.target(params["target"])
        if "extranonce" in params:
            extranonce = extranonce.changed_to(params["extranonce"])
        self._epoch, self._target, self.extranonce = epoch, target, extranonce
        ours = self.context.algorithm
        if (theirs := str(params.get("algo", ours.name)).lower()) not in (ours.name, *ours.aliases):
            self.emit(
                Notice(f"the pool says that it mines {self.context.clean(theirs, 40)}, not {ours.name}")
            )

    def _supported(self, epoch: int) -> int:
        dataset = self.context.algorithm.dataset
        return dataset.epoch(epoch).number if dataset else 0

    def _notify(self, params: object) -> None:
        name, block, header, *rest = fields.items(params, 3)
        name, height = fields.job_id(name), fields.hex_number(block, "the height", 40)
        epoch, dataset = self._epoch, self.context.algorithm.dataset
        if epoch is None:
            epoch = self._supported(height // dataset.epoch_blocks) if dataset else 0
        job = Job(
            str(name),
            eth.header(header),
            self._target,
            clean=bool(rest) and fields.flag(rest[0]),
            epoch=epoch,
            height=height,
            difficulty=self.context.difficulty(self._target),
            reference=name,
        )
        self.issue(job)

    def _reconnect(self, params: object) -> None:
        where = params if isinstance(params, dict) else {}
        port = where.get("port")
        if isinstance(port, str) and port:
            port = fields.hex_number(port, "the port", 16)
        self.reconnect([where.get("host"), port])

    def _bye(self, params: object) -> None:
        raise PoolError("connect", "the pool said goodbye")


def _succeeded(reply: Reply) -> bool:
    return reply.result is not False if reply.error is None else reply.code in _ACCEPTED_CODES
