"""The base of the dialects in Monero's style: one `login` call, named params, and jobs that are objects."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace

from hashrig.pools.protocol import fields
from hashrig.pools.protocol.context import Context
from hashrig.pools.protocol.conversation import JsonConversation
from hashrig.pools.protocol.events import LoggedIn, NewJob
from hashrig.pools.protocol.job import Job, Outcome, Share
from hashrig.pools.protocol.reply import Reply

_IDLE_SECONDS = 120.0
"""These pools hang up on a silent miner without saying when. A keep-alive goes out at half of this."""


class LoginConversation(JsonConversation):
    """Handles `login`, `job`, `submit` and `keepalived`. A subclass reads jobs and describes shares."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.envelope = {"jsonrpc": "2.0"}
        self.session_id: object = None
        """The pool's name for this connection, which later requests repeat."""
        self.handlers["job"] = self._on_job

    @abstractmethod
    def read_job(self, members: Mapping[str, object]) -> Job:
        """The job's `reference` must be its `job_id` as it came. Raises ValueError for a malformed job."""

    @abstractmethod
    def share_members(self, share: Share) -> Mapping[str, object]:
        """What a submission holds besides `id` and `job_id`."""

    def login_members(self) -> Mapping[str, object]:
        return {"login": self.context.user, "pass": self.context.password, "agent": self.context.agent}

    def start(self) -> None:
        self.request("login", self.login_members(), self.on_login)

    def on_login(self, reply: Reply) -> None:
        result = reply.result if isinstance(reply.result, dict) else {}
        # Some pools leave the status out and give just the session.
        if not (reply.approved or (reply.error is None and "id" in result and "status" not in result)):
            raise self.misunderstood("login", reply) if reply.unknown_method else self.refused(reply)
        self.session_id, extensions = result.get("id"), result.get("extensions")
        if not isinstance(extensions, list) or "keepalive" in extensions:
            self.keepalive = _IDLE_SECONDS
        self.emit(LoggedIn())
        if result.get("job"):
            self._on_job(result["job"])

    def submit(self, share: Share) -> int | Outcome:
        members = {"id": self.session_id, "job_id": share.job.reference, **self.share_members(share)}
        return self.request_verdict("submit", members)

    def probe(self, attempt: int) -> None:
        self.request("keepalived", {"id": self.session_id})

    def _on_job(self, params: object) -> None:
        """The job is either the params themselves, or their member `job`."""
        outer = fields.members(params)
        job = self.read_job(fields.members(outer.get("job", outer), "the job"))
        self.emit(NewJob(replace(job, clean=fields.flag(outer.get("clean_jobs", job.clean)))))
