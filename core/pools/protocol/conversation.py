"""The base of every dialect that sends one JSON object on each line. No I/O happens here."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from hashrig.pools.protocol import fields, limits
from hashrig.pools.protocol.context import Context
from hashrig.pools.protocol.events import Alive, Event, Failed, LoggedIn, Notice, PoolError, Redirect, Verdict
from hashrig.pools.protocol.job import Outcome, Share
from hashrig.pools.protocol.reply import Reply
from hashrig.pools.protocol.requests import OpenRequests, Request

_EXTRA_TRIES = 2
_HTTP_SERVER = "this is an HTTP server; for getwork or a node, use an http:// address"

Handler = Callable[[object], object]
"""It takes a message's params, and returns the result to answer with or None. Bad params raise ValueError."""


class JsonConversation(ABC):
    """A subclass fills `handlers`, and implements `start`, `submit` and `probe` with `request`."""

    envelope: Mapping[str, object] = {}
    """Members that every request has besides id, method and params."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.handlers: dict[str, Handler] = {
            "client.get_version": lambda params: context.agent,
            "client.show_message": self._on_client_message,
            "client.reconnect": self._on_client_reconnect,
        }
        """What to do with each method that the pool may call."""
        self.sent_extras = False
        self.keepalive: float | None = None
        self.poll_interval: float | None = None
        self.current_message: Mapping[str, object] = {}
        """The whole message that is being handled, for a dialect that has members beside the params."""
        self._input = bytearray()
        self._output = bytearray()
        self._events: list[Event] = []
        self._requests = OpenRequests()
        self._is_logged_in = False
        self._extras_in_doubt: dict[str, int] = {}
        """The id of each optional request after the login, until the pool answers it or a later one."""
        self._junk_lines = 0
        self._failed = False

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def submit(self, share: Share) -> int | Outcome: ...

    @abstractmethod
    def probe(self, attempt: int) -> None: ...

    def poll(self) -> None:  # noqa: B027
        """This is called every `poll_interval` seconds after the login."""

    def report_rate(self, hashes_per_second: float) -> None:  # noqa: B027
        """Tell the pool the hash rate with `request_extra`, if the dialect has a way."""

    def emit(self, event: Event) -> None:
        self._is_logged_in |= isinstance(event, LoggedIn)
        self._events.append(event)

    def request(self, method: str, params: object, then: Callable[[Reply], None] | None = None) -> None:
        """Queue a request. `then` gets the reply, and may raise PoolError to end the connection."""
        self._send_request(method, params, Request(method, then))

    def request_extra(self, method: str, params: object, then: Callable[[Reply], None] | None = None) -> None:
        """Queue a request that a pool may refuse, ignore or hang up on. Such a pool is soon spared it."""
        if not self._is_logged_in:
            if self.context.extras:
                self.sent_extras = True
                self._send_request(method, params, Request(method, then, optional=True))
        elif self.context.unanswered_extras[method] < _EXTRA_TRIES:
            self.context.unanswered_extras[method] += 1
            self._extras_in_doubt[method] = self._send_request(method, params, Request(method, then, True))

    def request_verdict(self, method: str, params: object) -> int:
        """Queue a share, and return its ticket."""
        return self._send_request(method, params, None)

    def send_message(self, message: Mapping[str, object]) -> None:
        """Queue a message as it is, and expect no reply."""
        self._output += json.dumps(message, separators=(",", ":")).encode() + b"\n"

    def judge(self, reply: Reply) -> Outcome:
        return reply.outcome()

    def on_login(self, reply: Reply) -> None:
        if not reply.approved:
            raise self.refused(reply)
        self.emit(LoggedIn())

    def on_unasked(self, reply: Reply) -> None:  # noqa: B027
        """This is called with each reply that matches no open request."""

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
            self._read_lines(data)
        except PoolError as error:
            self._failed = True
            self.emit(Failed(error.stage, error.reason))
        events, self._events = self._events, []
        return events

    def _send_request(self, method: str, params: object, request: Request | None) -> int:
        identifier, body = self._requests.add(request), {} if params is None else {"params": params}
        self.send_message({"id": identifier, "method": method, **body, **self.envelope})
        return identifier

    def _read_lines(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._buffer(end)
            line = self._input.decode(errors="replace").strip(" \t\r\0\ufeff")
            self._input.clear()
            if line:
                self._read_line(line)
        self._buffer(rest)

    def _buffer(self, data: bytes) -> None:
        if len(self._input) + len(data) > limits.LINE_BYTES:
            raise PoolError("dialect", f"the pool sent a line longer than {limits.LINE_BYTES >> 10} KiB")
        self._input += data

    def _read_line(self, line: str) -> None:
        try:
            message = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            self._read_junk(line)
            return
        self._junk_lines, self.current_message = 0, message
        self.emit(Alive())
        # A pool's own request ids can equal ours, so the method decides what a message is.
        method = message.get("method")
        if (
            "params" not in message
            and message.keys() & {"result", "error"}
            and str(method) not in self.handlers
        ):
            method = None  # This is a reply that repeats its request's method.
        try:
            if isinstance(method, str) and method:
                self._read_call(method, message.get("params"), message.get("id"))
            else:
                self._read_reply(message.get("id"), Reply.of(message))
        except (ValueError, RecursionError) as error:
            what = self.context.clean(method, 40) if isinstance(method, str) and method else "reply"
            self.emit(Notice(f"ignored a bad {what}: {self.context.clean(error)}"))

    def _read_junk(self, line: str) -> None:
        if line.startswith("HTTP/1."):
            raise PoolError("dialect", _HTTP_SERVER)
        self._junk_lines += 1
        shown = self.context.clean(line, 80)
        if self._junk_lines >= limits.JUNK_LINES:
            raise PoolError("dialect", f"the pool sent {self._junk_lines} lines that are not JSON: {shown}")
        self.emit(Notice(f"ignored a line that is not a JSON object: {shown}"))

    def _read_call(self, method: str, params: object, identifier: object) -> None:
        handler = self.handlers.get(method)
        result = handler(params) if handler else None
        if not isinstance(identifier, int | str):
            return
        if handler is None:
            self.send_message({"id": identifier, "result": None, "error": [20, "unknown method", None]})
        elif result is not None:
            self.send_message({"id": identifier, "result": result, "error": None})

    def _read_reply(self, identifier: object, reply: Reply) -> None:
        if isinstance(identifier, str) and identifier.isdecimal() and len(identifier) < 20:
            identifier = int(identifier)
        if reply.refuses and not self._requests.is_open(identifier):
            # After the login, 0 and the ids of answered requests are what pools give to pushed messages.
            pushed = type(identifier) is int and 0 <= identifier <= self._requests.last_id
            if not (self._is_logged_in and pushed):
                identifier = self._refused_request(reply)
        if not self._requests.is_open(identifier) or (
            identifier in self._requests.shares and self.is_push(reply)
        ):
            self.on_unasked(reply)
            return
        assert isinstance(identifier, int)
        request = self._requests.close(identifier)
        self._settle_extras(identifier, reply)
        if request is None:
            self.emit(Verdict(identifier, self.judge(reply)))
        elif request.then or not request.optional:
            (request.then or self.on_unasked)(reply)

    def _refused_request(self, reply: Reply) -> int | None:
        """Pools send refusals with no id, or with one that was never used."""
        words = f"the pool reports an error: {self.context.clean(reply.reason)}"
        extras = any(request.optional for request in self._requests.unanswered.values())
        if extras and not self._is_logged_in and not reply.unknown_method:
            # It may be for the login or for an optional request. A new connection without those will tell.
            raise PoolError("connect", words)
        identifier = self._requests.refused_by(reply)
        request = self._requests.others.get(identifier or 0)
        if identifier is None or (request and not request.then and not request.optional):
            self.emit(Notice(words))
        return identifier

    def _settle_extras(self, answered: int, reply: Reply) -> None:
        for method, identifier in list(self._extras_in_doubt.items()):
            if identifier <= answered:
                unknown = identifier == answered and reply.unknown_method
                self.context.unanswered_extras[method] = _EXTRA_TRIES if unknown else 0
                del self._extras_in_doubt[method]

    def _on_client_reconnect(self, params: object) -> None:
        host, number, wait = [*fields.items(params or [], 0), None, None, None][:3]
        if not isinstance(host, str | None):
            raise ValueError("the host is not text")
        port = fields.whole(number, "the port", 1, 65535) if number else None
        self.emit(Redirect(host or None, port, max(float(fields.number(wait or 0, "the wait")), 0)))

    def _on_client_message(self, params: object) -> None:
        text = self.context.clean(fields.items(params, 1)[0])
        self.emit(Notice(f"the pool says: {text}", warning=False))

    def is_push(self, reply: Reply) -> bool:
        """Whether a reply with a share's id is really pushed work, and not the answer to that share."""
        return False
