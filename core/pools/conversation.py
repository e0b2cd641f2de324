"""The base of every dialect that sends one JSON object on each line. No I/O happens here."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from hashrig.pools import limits
from hashrig.pools.context import Context
from hashrig.pools.events import Alive, Event, Failed, LoggedIn, Notice, PoolError, Verdict
from hashrig.pools.job import Outcome, Share
from hashrig.pools.reply import Reply

Handler = Callable[[object], object]
"""Takes a message's params. Returns the result to answer with, or None. Raises ValueError for bad params."""


class JsonConversation(ABC):
    """A subclass fills `handlers`, and implements `start`, `submit` and `probe` with `request`."""

    envelope: Mapping[str, object] = {}
    """Members that every request has besides id, method and params."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.handlers: dict[str, Handler] = {}
        """What to do with each method that the pool may call."""
        self.sent_extras = False
        self.keepalive: float | None = None
        self._input = bytearray()
        self._output = bytearray()
        self._events: list[Event] = []
        self._last_id = 0
        self._waiting: dict[int, Callable[[Reply], None]] = {}
        self._shares: dict[int, None] = {}
        self._other_request_is_open = False
        self._junk_lines = 0
        self._failed = False

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def submit(self, share: Share) -> int | Outcome: ...

    @abstractmethod
    def probe(self, attempt: int) -> None: ...

    def emit(self, event: Event) -> None:
        self._events.append(event)

    def request(self, method: str, params: object, then: Callable[[Reply], None] | None = None) -> None:
        """Queue a request. `then` gets the reply, and may raise PoolError to end the connection."""
        self._send_request(method, params)
        self._other_request_is_open = True
        if then:
            self._waiting[self._last_id] = then

    def request_extra(self, method: str, params: object, then: Callable[[Reply], None] | None = None) -> None:
        """Queue a request that a pool may refuse, ignore or hang up on."""
        if self.context.extras:
            self.sent_extras = True
            self.request(method, params, then)

    def request_verdict(self, method: str, params: object) -> int:
        """Queue a share, and return its ticket."""
        self._send_request(method, params)
        self._shares[self._last_id] = None
        return self._last_id

    def judge(self, reply: Reply) -> Outcome:
        return reply.outcome()

    def on_login(self, reply: Reply) -> None:
        if not reply.approved:
            raise self.refused(reply)
        self.emit(LoggedIn())

    def on_unasked(self, reply: Reply) -> None:  # noqa: B027
        """A reply that matches no open request."""

    def refused(self, reply: Reply) -> PoolError:
        return PoolError("login", f"the pool refused the login: {self.context.clean(reply.reason)}")

    def misunderstood(self, method: str, reply: Reply) -> PoolError:
        answer = reply.result if reply.error is None else reply.reason
        return PoolError("dialect", f"{method} was answered with: {self.context.clean(answer, 100)}")

    def output(self) -> bytes:
        data = bytes(self._output)
        self._output.clear()
        return data

    def receive(self, data: bytes) -> list[Event]:
        if self._failed:
            return []
        try:
            self._take_lines(data)
        except PoolError as error:
            self._failed = True
            self.emit(Failed(error.stage, error.reason))
        events, self._events = self._events, []
        return events

    def _send_request(self, method: str, params: object) -> None:
        self._last_id += 1
        body = {} if params is None else {"params": params}
        self._send({"id": self._last_id, "method": method, **body, **self.envelope})

    def _send(self, message: Mapping[str, object]) -> None:
        self._output += json.dumps(message, separators=(",", ":")).encode() + b"\n"

    def _take_lines(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._buffer(end)
            line = self._input.decode(errors="replace").strip(" \t\r\0\ufeff")
            self._input.clear()
            if line:
                self._take_line(line)
        self._buffer(rest)

    def _buffer(self, data: bytes) -> None:
        if len(self._input) + len(data) > limits.LINE_BYTES:
            raise PoolError("dialect", f"the pool sent a line longer than {limits.LINE_BYTES >> 10} KiB")
        self._input += data

    def _take_line(self, line: str) -> None:
        try:
            message = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            self._take_junk(line)
            return
        self._junk_lines = 0
        self.emit(Alive())
        try:
            # A pool's own request ids can equal ours, so the method decides what a message is.
            if isinstance(method := message.get("method"), str) and method:
                self._take_call(method, message.get("params"), message.get("id"))
            else:
                self._take_reply(message.get("id"), Reply.of(message))
        except (ValueError, RecursionError) as error:
            what = self.context.clean(method, 40) if isinstance(method, str) and method else "reply"
            self.emit(Notice(f"ignored a bad {what}: {self.context.clean(error)}"))

    def _take_junk(self, line: str) -> None:
        if line.startswith("HTTP/1."):
            raise PoolError(
                "dialect", "this is an HTTP server; for getwork or a node, use an http:// address"
            )
        self._junk_lines += 1
        shown = self.context.clean(line, 80)
        if self._junk_lines >= limits.JUNK_LINES:
            raise PoolError("dialect", f"the pool sent {self._junk_lines} lines that are not JSON: {shown}")
        self.emit(Notice(f"ignored a line that is not a JSON object: {shown}"))

    def _take_call(self, method: str, params: object, identifier: object) -> None:
        handler = self.handlers.get(method)
        result = handler(params) if handler else None
        if not isinstance(identifier, int | str):
            return
        if handler is None:
            self._send({"id": identifier, "result": None, "error": [20, "unknown method", None]})
        elif result is not None:
            self._send({"id": identifier, "result": result, "error": None})

    def _take_reply(self, identifier: object, reply: Reply) -> None:
        if isinstance(identifier, str) and identifier.isdecimal() and len(identifier) < 20:
            identifier = int(identifier)
        if identifier is None and reply.error is not None:
            if self._other_request_is_open or not self._shares:
                self._other_request_is_open = False
                self.emit(Notice(f"the pool reports an error: {self.context.clean(reply.reason)}"))
                return
            identifier = next(iter(self._shares))
        if type(identifier) is not int or not 0 < identifier <= self._last_id:
            self.on_unasked(reply)
            return
        self._other_request_is_open = False
        if identifier in self._shares and not self.is_push(reply):
            del self._shares[identifier]
            self.emit(Verdict(identifier, self.judge(reply)))
        elif then := self._waiting.pop(identifier, None):
            then(reply)
        else:
            self.on_unasked(reply)

    def is_push(self, reply: Reply) -> bool:
        """Whether this is no verdict, though it has a share's id."""
        return False
