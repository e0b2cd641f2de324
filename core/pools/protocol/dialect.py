"""The record that a plugin registers through `hashrig_dialects`, and the two ways to implement one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from hashrig.pools.protocol.context import Context
from hashrig.pools.protocol.events import Emit, Event
from hashrig.pools.protocol.job import Outcome, Share

if TYPE_CHECKING:
    from hashrig.pools.net.rpc import JsonRpc


class Conversation(Protocol):
    """One connection's protocol state, with no I/O. `JsonConversation` is a base for JSON lines.

    It may also have `poll_interval` with `poll`, and `report_rate`, as that base does.
    """

    sent_extras: bool
    """Whether an optional request went out. If the pool then hangs up, the login is tried without them."""
    keepalive: float | None
    """The seconds after which the pool hangs up on a silent miner, if it has such a limit."""

    def start(self) -> None:
        """Queue the first requests."""

    def receive(self, data: bytes) -> list[Event]:
        """Take bytes, split anywhere. Never raises for what the pool sent: that is a `Failed` event."""

    def submit(self, share: Share) -> int | Outcome:
        """Queue a share and return the ticket that its `Verdict` will carry, or say why it is dropped."""

    def probe(self, attempt: int) -> None:
        """Queue a harmless request that a live pool answers. `attempt` is 0, then 1 if that got nothing."""

    def output(self) -> bytes:
        """Take the bytes that are queued for the pool."""


class Source(Protocol):
    """Work that is fetched over HTTP. One object serves a pool for the whole run, across failures.

    It may also have `report_rate(hashes_per_second)`, which must return at once.
    """

    async def run(self, emit: Emit) -> None:
        """Emit `LoggedIn`, then `NewJob` whenever the work changes (and any `Notice`), until cancelled.

        Raises PoolError when the pool cannot be used; it is called again after a back-off.
        The first job must come within the pool's `timeout`.
        """

    async def submit(self, share: Share) -> Outcome:
        """Called for every share, also for an old job and while `run` is not running.

        The client sets no deadline, so it may retry. It is cancelled only when the miner ends.
        A PoolError counts as a dropped share and a failure of the pool.
        """


@dataclass(frozen=True)
class Dialect:
    """Give either `conversation` (for TCP and TLS addresses) or `source` (for HTTP ones)."""

    name: str
    summary: str
    families: tuple[str, ...]
    """The values of `WorkFormat.family` that it carries."""
    conversation: Callable[[Context], Conversation] | None = None
    source: "Callable[[Context, JsonRpc], Source] | None" = None
    detect_order: int | None = 100
    """Detection tries a family's dialects from the lowest order up. One with None is never tried."""
    pool_side: type | str | None = None
    """The `PoolSession` class with which the local pool serves it, or its name as "module:Class"."""

    def __post_init__(self) -> None:
        if (self.conversation is None) == (self.source is None):
            raise ValueError(f"the dialect {self.name} needs either a conversation or a source")

    @property
    def http(self) -> bool:
        return self.source is not None
