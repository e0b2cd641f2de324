"""eth-proxy: a node's getwork calls over one TCP connection, with new work pushed as replies."""

import re
from dataclasses import replace

from hashrig.pools import (
    Context,
    Greeted,
    Job,
    JsonConversation,
    NewJob,
    Notice,
    Outcome,
    PoolError,
    Reply,
    Share,
)
from hashrig_plugins.common import eth_work

POLL_SECONDS = 2.0
_ADDRESS_AND_WORKER = re.compile(r"(0x[0-9a-z]+)\.([\w. -]+)(/.*)?", re.IGNORECASE)
"""These pools take a bare address as the login, and the rig's name apart. Any other login stays whole."""
_ABOUT_THE_LOGIN = re.compile(
    r"(invalid|bad|wrong|unknown|no such) (login|wallet|address|account|user)|blacklisted|banned",
    re.IGNORECASE,
)
"""A refusal in these words shows that the pool has understood the request."""


class EthProxy(JsonConversation):
    credits_earlier_blocks = True
    """Whether a share may still count once a higher block has come."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._nonces = context.random_nonces()
        self._job: Job | None = None
        self._asked = self._answers_by_id = False
        self._complaint = ""
        self._wallet = context.user
        self.envelope = {"jsonrpc": "2.0"}
        if context.pool.worker:
            self._wallet = context.pool.user
            self.envelope = {**self.envelope, "worker": context.pool.worker}
        elif found := _ADDRESS_AND_WORKER.fullmatch(context.user):
            self._wallet = found[1] + (found[3] or "")
            self.envelope = {**self.envelope, "worker": found[2]}
        self.poll_interval = POLL_SECONDS
        self.handlers["mining.notify"] = self._on_stratum_job

    def start(self) -> None:
        password = [self.context.password] if self.context.password else []
        self.request("eth_submitLogin", [self._wallet, *password], self._on_login)

    def submit(self, share: Share) -> int | Outcome:
        return self.request_verdict("eth_submitWork", eth_work.solution(share))

    def poll(self) -> None:
        self._asked = True
        self.request("eth_getWork", [])

    def probe(self, attempt: int) -> None:
        self.poll()

    def report_rate(self, hashes_per_second: float) -> None:
        self.request_extra("eth_submitHashrate", eth_work.rate_report(self.context, hashes_per_second))

    def is_push(self, reply: Reply) -> bool:
        return isinstance(reply.result, list) and not isinstance(next(iter(reply.result), None), bool)

    def on_unasked(self, reply: Reply) -> None:
        if reply.result and isinstance(reply.result, list):
            self._take_work(reply.result)
        elif self._asked and self._job is None and (reply.unknown_method or reply.result is True):
            raise self.misunderstood("eth_getWork", reply)  # Some pools say yes to any login.
        elif reply.error is not None or reply.result == []:
            self._asked, complaint = False, f"the pool gives no work: {self.context.clean(reply.reason)}"
            if complaint != self._complaint:
                self.emit(Notice(complaint))
            self._complaint = complaint

    def read_work(self, package: object) -> Job:
        """Raises ValueError for malformed work."""
        return eth_work.package_job(self.context, package, self._nonces)

    def _take_work(self, package: object) -> None:
        """A push has no id, or the id 0. Some pools also answer like that when they are asked."""
        job = self.read_work(package)
        identifier = self.current_message.get("id")
        pushed = not identifier and (not self._asked or self._answers_by_id)
        self._answers_by_id |= bool(identifier)
        self._asked, self._complaint = False, ""
        if pushed:
            self.poll_interval = None
        if job != self._job:
            if not pushed:  # The pool had new work and did not send it.
                self.poll_interval = POLL_SECONDS
            higher = self._job is not None and job.height > self._job.height
            self._job = job
            self.emit(NewJob(replace(job, clean=higher and not self.credits_earlier_blocks)))

    def _on_login(self, reply: Reply) -> None:
        if not reply.approved and reply.unknown_method:
            raise self.misunderstood("eth_submitLogin", reply)
        if reply.approved or _ABOUT_THE_LOGIN.search(reply.reason):
            self.emit(Greeted())
        self.on_login(reply)
        self.poll()

    def _on_stratum_job(self, params: object) -> None:
        if self._job is None:
            raise PoolError("dialect", "the pool took the login, but sends its jobs by mining.notify")
