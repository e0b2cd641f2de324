"""The base for the pool's side of the dialects in Monero's style."""

from collections.abc import Awaitable, Callable
from typing import Any, ClassVar

from hashrig.testing.pool import fields
from hashrig.testing.pool.fields import Message
from hashrig.testing.pool.records import Refusal
from hashrig.testing.pool.session import OpenJob, PoolSession


class LoginSession(PoolSession):
    """Answers `login` and `keepalived`, and pushes `job`. A subclass describes jobs and reads shares."""

    opening: ClassVar[tuple[str, ...]] = ("login",)
    submit_method = "submit"
    nested_jobs: ClassVar[bool] = False
    """Whether a pushed job is the member `job` of the params, beside `clean_jobs`."""
    _pushing = False

    def job_members(self, job: OpenJob) -> Message:
        """What a job holds besides `job_id`."""
        raise NotImplementedError

    def read_share(self, job: OpenJob, params: Message) -> Awaitable[None]:
        """Read a submission for this job and hand it to `check_share`."""
        raise NotImplementedError

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {"login": self._login, "keepalived": lambda _: {"status": "KEEPALIVED"}}

    def success(self, result: object) -> Message:
        return {"jsonrpc": "2.0", "result": {"status": "OK"} if result is True else result, "error": None}

    def failure(self, refusal: Refusal) -> Message:
        return {"jsonrpc": "2.0", "result": None, "error": {"code": refusal.code, "message": str(refusal)}}

    def announce(self, job: OpenJob) -> None:
        if self._pushing:  # The first job goes into the reply to the login.
            members = self._whole_job(job)
            params = {"clean_jobs": job.sent.clean, "job": members} if self.nested_jobs else members
            self.send({"jsonrpc": "2.0", "method": "job", "params": params})

    async def submit(self, params: Any) -> None:
        session, job_id = fields.named_texts(params, "id", "job_id")
        if session != self._id:
            raise Refusal("unauthorized")
        await self.read_share(self.job_named(job_id), params)

    @property
    def _id(self) -> str:
        return f"session-{self.extranonce}"

    def _login(self, params: Any) -> Message:
        self.log_in(*fields.named_texts(params, "login", "pass"))
        job, self._pushing = self._whole_job(self.newest_job), True
        return {"id": self._id, "status": "OK", "extensions": ["keepalive"], "job": job}

    def _whole_job(self, job: OpenJob) -> Message:
        return {"job_id": job.sent.id, **self.job_members(job)}
