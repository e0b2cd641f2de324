"""What Stratum V1 and its descendants have in common."""

from abc import abstractmethod
from dataclasses import replace
from fractions import Fraction

from hashrig.pools.protocol import fields
from hashrig.pools.protocol.context import Context
from hashrig.pools.protocol.conversation import JsonConversation
from hashrig.pools.protocol.events import Greeted, NewJob, Notice, PoolError
from hashrig.pools.protocol.job import Job
from hashrig.pools.protocol.reply import Reply


class StratumConversation(JsonConversation):
    """Handles the login, difficulty and pings. A subclass adds its jobs and shares."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.difficulty = Fraction(1)
        """The pool's latest difficulty, which applies from its next job."""
        self.job: Job | None = None
        """The last job that was given to `announce`."""
        self._difficulty_is_assumed = True
        self._subscribing = False
        self._early_job: tuple[object, Fraction] | None = None
        """The params and difficulty of a job that came before the reply to mining.subscribe."""
        self.handlers |= {
            "mining.notify": self._notify,
            "mining.set_difficulty": self._set_difficulty,
            "mining.ping": lambda params: "pong",
        }

    def start(self) -> None:
        self.subscribe([self.context.agent])

    def subscribe(self, params: object) -> None:
        """Send mining.subscribe. Its reply goes to `on_subscribed`, and `authorize` follows."""
        self._subscribing = True
        self.request("mining.subscribe", params, self._on_subscription)

    def on_subscribed(self, reply: Reply) -> None:
        """Take the extranonce from the reply. Raises ValueError if it cannot be used."""

    @abstractmethod
    def on_notify(self, params: object) -> None:
        """Read a job and `announce` it. Raises ValueError for a malformed one."""

    @property
    def login(self) -> list[str] | dict[str, str]:
        return [self.context.user, self.context.password]

    def announce(self, job: Job) -> None:
        self.job = job
        self.emit(NewJob(job))

    def authorize(self) -> None:
        if self.context.pool.extranonce_subscribe:
            self.request_extra("mining.extranonce.subscribe", [])
        self.request("mining.authorize", self.login, self.on_login)

    def on_login(self, reply: Reply) -> None:
        super().on_login(reply)
        # ckpool drops a suggestion that comes before it has answered the login, or that is not an integer.
        if wanted := self.context.pool.suggest_difficulty:
            self.request_extra("mining.suggest_difficulty", [int(wanted) if wanted % 1 == 0 else wanted])

    def probe(self, attempt: int) -> None:
        # Some pools ignore a ping, but every one answers a login.
        if attempt == 0 and self.context.extras:
            self.request("mining.ping", [])
        else:
            self.request("mining.authorize", self.login)

    def wrong_pool(self, work: str) -> Exception:
        """What to raise for a job in another protocol's form. Before any good job, it fails the pool.

        A greeting proves nothing, since rental proxies give the same one for every algorithm.
        """
        reason = f"the pool sends {work}, so it does not mine {self.context.algorithm.name}"
        return ValueError(f"it looks like one of {work}") if self.job else PoolError("job", reason)

    def _on_subscription(self, reply: Reply) -> None:
        if reply.result is None or reply.result is False:
            raise self.misunderstood("mining.subscribe", reply)
        try:
            self.on_subscribed(reply)
        except ValueError as error:
            raise PoolError("dialect", f"the reply to mining.subscribe cannot be used: {error}") from None
        self._subscribing = False
        self.emit(Greeted())
        self.authorize()
        if self._early_job:
            latest, (params, self.difficulty) = self.difficulty, self._early_job
            try:
                self._notify(params)
            finally:
                self.difficulty = latest

    def _notify(self, params: object) -> None:
        if self._subscribing:
            self._early_job = params, self.difficulty
            return
        match params:
            case [_, str(), str(), str(), [*_], _, _, _, *_] if self.context.format.family != "bitcoin":
                raise self.wrong_pool("Stratum V1 jobs")
        self.on_notify(params)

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
            self.job = replace(self.job, target=target, difficulty=float(self.difficulty), clean=False)
            self.emit(NewJob(self.job))
        self._difficulty_is_assumed = False
