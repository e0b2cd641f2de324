"""The HTTP routes."""

import functools
import json
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qsl

from hashrig.errors import HashrigError
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor import metrics
from hashrig.monitor.access import Refusal, check_host, check_site, check_token
from hashrig.monitor.views import Views
from hashrig.monitor.wire import JSON, Reply, Request

_DASHBOARD = Path(__file__).parent / "dashboard"
_FILE_KINDS = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_LEFT_OUT_OF_BRIEF = {"events": True, "devices": {"__all__": {"choice": {"candidates"}}}}

_Route = Callable[[Request], Reply]


class Web:
    def __init__(self, supervisor: Supervisor, views: Views, reload: Callable[[], None]) -> None:
        """`reload` raises HashrigError if it fails."""
        self._supervisor, self._views, self._reload_config = supervisor, views, reload
        self._readings: dict[str, _Route] = {
            "/api/v1/status": self._status,
            "/api/v1/history": self._history,
            "/healthz": self._health,
            "/metrics": self._metrics,
        }
        self._controls: dict[str, _Route] = {
            "/api/v1/pause": functools.partial(self._steer, supervisor.pause),
            "/api/v1/resume": functools.partial(self._steer, supervisor.resume),
            "/api/v1/reload": self._reload,
        }

    def handle(self, loopback: bool, request: Request) -> Reply:
        """`loopback` is of the port that the request came to, which a reload may since have closed."""
        config, path, headers = self._supervisor.config, request.path, request.headers
        if config.api is None:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the API has been turned off")
        check_host(headers, config.api, config.rig)
        check_site(headers, front_page=path == "/")
        if page := _pages().get(path):
            _require_method(request, "GET", "HEAD")
            return page
        if path in self._controls or not loopback:
            check_token(headers, config.api)
        if control := self._controls.get(path):
            _require_method(request, "POST")
            try:
                return control(request)
            finally:
                self._views.forget()
        if reading := self._readings.get(path):
            _require_method(request, "GET", "HEAD")
            return reading(request)
        raise Refusal(HTTPStatus.NOT_FOUND, f"there is no such page; try /, {', '.join(self._readings)}")

    def _status(self, request: Request) -> Reply:
        brief = "brief" in dict(parse_qsl(request.query, keep_blank_values=True))

        def render() -> bytes:
            status = self._views.report().status
            return status.model_dump_json(exclude=_LEFT_OUT_OF_BRIEF if brief else None).encode()  # type: ignore[arg-type]

        return Reply(self._views.cached(f"status {brief}", render))

    def _history(self, _: Request) -> Reply:
        return Reply(self._views.cached("history", lambda: self._views.history().model_dump_json().encode()))

    def _metrics(self, _: Request) -> Reply:
        text = self._views.cached("metrics", lambda: metrics.render(self._views.report()))
        return Reply(text, metrics.CONTENT_TYPE)

    def _health(self, _: Request) -> Reply:
        health = self._views.report().status.health
        status = HTTPStatus.SERVICE_UNAVAILABLE if health.level == "critical" else HTTPStatus.OK
        return Reply(health.model_dump_json().encode() + b"\n", JSON, status)

    def _steer(self, action: Callable[[str | None], None], request: Request) -> Reply:
        """A device that is named in the wrong way must not be taken for all of them."""
        query, devices = parse_qsl(request.query, keep_blank_values=True), self._supervisor.snapshot().devices
        if request.body.strip() not in (b"", b"{}") or [name for name, _ in query] not in ([], ["device"]):
            raise Refusal(HTTPStatus.BAD_REQUEST, "send no body, and name at most one card: ?device=ID")
        if not devices:
            raise Refusal(HTTPStatus.CONFLICT, "the rig has not found its cards yet; try again soon")
        ids = {str(device.index): device.id for device in devices} | {d.id: d.id for d in devices}
        if query and query[0][1] not in ids:
            known = ", ".join(f"{device.index} ({device.id})" for device in devices)
            raise Refusal(HTTPStatus.NOT_FOUND, f"there is no such card; the rig has {known}")
        action(ids[query[0][1]] if query else None)
        return Reply(b'{"ok": true}\n')

    def _reload(self, _: Request) -> Reply:
        try:
            self._reload_config()
        except HashrigError as error:
            text = f"the config was not reloaded; the running one stays: {self._views.clean(str(error))}"
            raise Refusal(HTTPStatus(422), text) from None
        config = self._views.report().status.config
        return Reply(json.dumps({"ok": True, "config": config.model_dump()}).encode() + b"\n")


def _require_method(request: Request, *allowed: str) -> None:
    if request.method not in allowed:
        raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, f"use {allowed[0]}", {"Allow": ", ".join(allowed)})


@functools.cache
def _pages() -> dict[str, Reply]:
    """The dashboard's files, by path. No path of a request ever reaches the file system."""
    pages = {
        f"/static/{file.relative_to(_DASHBOARD).as_posix()}": Reply(
            file.read_bytes(), _FILE_KINDS[file.suffix]
        )
        for file in _DASHBOARD.rglob("*")
        if file.suffix in _FILE_KINDS
    }
    if front := pages.get("/static/index.html"):
        pages["/"] = front
    return pages
