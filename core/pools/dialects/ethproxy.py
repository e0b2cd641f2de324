"""eth-proxy: a node's getwork calls over one TCP connection, with new work pushed as replies."""

from hashrig.pools.context import Context
from hashrig.pools.conversation import JsonConversation
from hashrig.pools.dialects import eth
from hashrig.pools.events import Greeted, NewJob, Notice
from hashrig.pools.job import Job, Outcome, Share
from hashrig.pools.reply import Reply


class EthProxy(JsonConversation):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._nonces = eth.Extranonce.none().nonces
        self._job: Job | None = None
        self._wallet = context.user
        self.envelope = {"jsonrpc": "2.0"}
        # These pools take a bare address as the login, and the rig's name apart. Other logins stay whole.
        wallet, dot, rest = context.user.partition(".")
        worker, slash, mail = rest.partition("/")
        if dot and worker and wallet.lower().startswith("0x"):
            self._wallet = wallet + slash + mail
            self.envelope = {**self.envelope, "worker": worker}

    def start(self) -> None:
        password = [self.context.password] if self.context.password else []
        self.request("eth_submitLogin", [self._wallet, *password], self._on_login)

    def submit(self, share: Share) -> int | Outcome:
        return self.request_verdict("eth_submitWork", eth.solution(share))

    def probe(self, attempt: int) -> None:
        self.request("eth_getWork", [])

    def is_push(self, reply: Reply) -> bool:
        return isinstance(reply.result, list)

    def on_unasked(self, reply: Reply) -> None:
        if isinstance(reply.result, list):
            job = eth.package_job(self.context, reply.result, self._nonces)
            if job != self._job:
                self._job = job
                self.emit(NewJob(job))
        elif reply.error is not None:
            self.emit(Notice(f"the pool gives no work: {self.context.clean(reply.reason)}"))

    def _on_login(self, reply: Reply) -> None:
        if not reply.approved and reply.unknown_method:
            raise self.misunderstood("eth_submitLogin", reply)
        if reply.approved:
            self.emit(Greeted())
        self.on_login(reply)
        self.request("eth_getWork", [])
