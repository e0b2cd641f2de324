"""What Stratum V1 and its descendants have in common."""

from dataclasses import replace
from fractions import Fraction

from hashrig.pools import fields
from hashrig.pools.context import Context
from hashrig.pools.conversation import JsonConversation
from hashrig.pools.events import NewJob, Notice, Redirect
from hashrig.pools.job import Job


class StratumBase(JsonConversation):
    """Handles difficulty, pings, messages and redirects. A subclass adds its login, jobs and shares."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.difficulty = Fraction(1)
        """The pool's latest, which binds to its next job."""
        self.job: Job | None = None
        """The last that was given to `announce`."""
        self._difficulty_is_assumed = True
        self.handlers |= {
            "mining.set_difficulty": self._set_difficulty,
            "mining.ping": lambda params: "pong",
            "client.get_version": lambda params: context.agent,
            "client.show_message": self._show_message,
            "client.reconnect": self.reconnect,
        }

    @property
    def login(self) -> list[str]:
        return [self.context.user, self.context.password]

    def announce(self, job: Job) -> None:
        self.job = job
        self.emit(NewJob(job))

    def authorize(self) -> None:
        """Optional requests go first, so that a pool that hangs up on them does so before the login."""
        pool = self.context.pool
        if pool.extranonce_subscribe:
            self.request_extra("mining.extranonce.subscribe", [])
        if pool.suggest_difficulty:
            wanted = pool.suggest_difficulty
            self.request_extra("mining.suggest_difficulty", [int(wanted) if wanted % 1 == 0 else wanted])
        self.request("mining.authorize", self.login, self.on_login)

    def probe(self, attempt: int) -> None:
        # Some pools ignore a ping, but every one answers a login.
        if attempt == 0 and self.context.extras:
            self.request("mining.ping", [])
        else:
            self.request("mining.authorize", self.login)

    def reconnect(self, params: object) -> None:
        host, port, wait = [*fields.items(params or [], 0), None, None, None][:3]
        if not isinstance(host, str | None):
            raise ValueError("the host is not text")
        self.emit(
            Redirect(
                host or None,
                fields.whole(port, "the port", 1, 65535) if port else None,
                max(float(fields.number(wait or 0, "the wait")), 0),
            )
        )

    def _set_difficulty(self, params: object) -> None:
        value = params[0] if isinstance(params, list) and params else params
        try:
            difficulty = fields.number(value, "the difficulty")
        except ValueError:
            difficulty = Fraction(0)
        if difficulty > 0 and self.context.target(difficulty) > 0:
            self.difficulty = difficulty
            self._correct_assumption()
        else:
            shown = "null" if value is None else self.context.clean(value, 40)
            self.emit(Notice(f"ignored the difficulty {shown}; it stays {float(self.difficulty):g}"))

    def _correct_assumption(self) -> None:
        """A pool may name its first difficulty after its first job. A harder one is safe to use at once."""
        target = self.context.target(self.difficulty)
        if self._difficulty_is_assumed and self.job and target < self.job.target:
            self.announce(replace(self.job, target=target, difficulty=float(self.difficulty), clean=False))
        self._difficulty_is_assumed = False

    def _show_message(self, params: object) -> None:
        text = self.context.clean(fields.items(params, 1)[0])
        self.emit(Notice(f"the pool says: {text}", warning=False))
