"""HTTP's bytes: one request in, one reply out."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus

import h11

from hashrig.monitor.access import Refusal
from hashrig.monitor.porter import LONGEST_REQUEST

JSON = "application/json"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_ALWAYS = {
    "Connection": "close",
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    headers: Mapping[str, str] = field(repr=False)
    """Names are in lower case, and the values of a repeated one are joined."""
    body: bytes


@dataclass(frozen=True)
class Reply:
    body: bytes
    kind: str = JSON
    status: HTTPStatus = HTTPStatus.OK
    headers: Mapping[str, str] = field(default_factory=dict)


def answer(handle: Callable[[Request], Reply], data: bytes, last: bool) -> bytes | None:
    """`handle` may raise a Refusal."""
    try:
        if request := _parse(data, last):
            reply = handle(request)
        else:
            return None
    except Refusal as refusal:
        body = json.dumps({"error": str(refusal)}).encode() + b"\n"
        reply = Reply(body, JSON, refusal.status, refusal.headers)
    headers = {"Content-Type": reply.kind, "Content-Length": len(reply.body), **_ALWAYS, **reply.headers}
    lines = [
        f"HTTP/1.1 {reply.status.value} {reply.status.phrase}",
        *(f"{k}: {v}" for k, v in headers.items()),
    ]
    return "\r\n".join([*lines, "", ""]).encode() + (b"" if data.startswith(b"HEAD ") else reply.body)


def _parse(data: bytes, last: bool) -> Request | None:
    parser, head, body = h11.Connection(h11.SERVER), None, b""
    parser.receive_data(data)
    try:
        while (event := parser.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.Request):
                head = event
            elif isinstance(event, h11.Data):
                body += event.data
            elif head:
                return _request(head, body)
    except h11.ProtocolError:
        raise Refusal(HTTPStatus.BAD_REQUEST, "this port speaks plain HTTP/1.1") from None
    if len(data) >= LONGEST_REQUEST:
        status = HTTPStatus(413) if head else HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE
        raise Refusal(status, f"a request may not be longer than {LONGEST_REQUEST} bytes")
    if last:
        raise Refusal(HTTPStatus.REQUEST_TIMEOUT, "the request did not come whole")
    return None


def _request(head: h11.Request, body: bytes) -> Request:
    headers: dict[str, str] = {}
    for raw_name, raw_value in head.headers:
        name, value = raw_name.decode(), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    path, _, query = head.target.decode("latin-1").partition("?")
    return Request(head.method.decode(), path, query, headers, body)
