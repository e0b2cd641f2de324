"""The HTTP routes."""

import functools
import json
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path

from aiohttp.web import BaseRequest, Response

from hashrig.errors import HashrigError
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor.servers import metrics
from hashrig.monitor.servers.access import Refusal, check_host, check_site, check_token
from hashrig.monitor.servers.http import Answer, response
from hashrig.monitor.status.cache import ReportCache

_DASHBOARD = Path(__file__).parent.parent / "dashboard"
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_LEFT_OUT_OF_BRIEF = {"events": True, "devices": {"__all__": {"choice": {"candidates"}}}}


class Routes:
    def __init__(
        self, supervisor: Supervisor, cache: ReportCache, reload: Callable[[], Awaitable[None]]
    ) -> None:
        """`reload` raises HashrigError if it fails."""
        self._supervisor, self._cache, self._reload_config = supervisor, cache, reload
        self._readings: dict[str, Callable[[BaseRequest], Response]] = {
            "/api/v1/status": self._status,
            "/api/v1/history": self._history,
            "/api/v1/income": self._income,
            "/healthz": self._health,
            "/metrics": self._metrics,
        }
        self._controls: dict[str, Callable[[BaseRequest, bytes], Answer]] = {
            "/api/v1/pause": functools.partial(self._pause_or_resume, supervisor.pause),
            "/api/v1/resume": functools.partial(self._pause_or_resume, supervisor.resume),
            "/api/v1/reload": self._reload,
        }

    def handle(self, loopback: bool, request: BaseRequest, body: bytes) -> Answer:
        """`loopback` describes the port that the request came to, which a reload may since have closed."""
        config, path, headers = self._supervisor.config, request.rel_url.raw_path, request.headers
        if config.api is None:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the API has been turned off")
        check_host(headers, config.api, config.rig)
        check_site(headers, front_page=path == "/")
        if page := _pages().get(path):
            _require_method(request, "GET", "HEAD")
            return response(*page)
        if path in self._controls or not loopback:
            check_token(headers, config.api)
        if control := self._controls.get(path):
            _require_method(request, "POST")
            try:
                return control(request, body)
            finally:
                self._cache.clear()
        if reading := self._readings.get(path):
            _require_method(request, "GET", "HEAD")
            return reading(request)
        raise Refusal(HTTPStatus.NOT_FOUND, f"there is no such page; try /, {', '.join(self._readings)}")

    def _status(self, request: BaseRequest) -> Response:
        brief = "brief" in request.query

        def render() -> bytes:
            status = self._cache.report().status
            return status.model_dump_json(exclude=_LEFT_OUT_OF_BRIEF if brief else None).encode()  # type: ignore[arg-type]

        return response(self._cache.cached(f"status {brief}", render))

    def _history(self, _: BaseRequest) -> Response:
        return response(
            self._cache.cached("history", lambda: self._cache.history().model_dump_json().encode())
        )

    def _income(self, _: BaseRequest) -> Response:
        return response(self._cache.cached("income", lambda: self._cache.income().model_dump_json().encode()))

    def _metrics(self, _: BaseRequest) -> Response:
        text = self._cache.cached("metrics", lambda: metrics.render(self._cache.report()))
        return response(text, metrics.CONTENT_TYPE)

    def _health(self, _: BaseRequest) -> Response:
        health = self._cache.report().status.health
        status = HTTPStatus.SERVICE_UNAVAILABLE if health.level == "critical" else HTTPStatus.OK
        return response(health.model_dump_json().encode() + b"\n", status=status)

    def _pause_or_resume(
        self, action: Callable[[str | None], None], request: BaseRequest, body: bytes
    ) -> Response:
        """A device that is named in the wrong way must not be taken for all of them."""
        query, devices = list(request.query.items()), self._supervisor.snapshot().devices
        if body.strip() not in (b"", b"{}") or [name for name, _ in query] not in ([], ["device"]):
            raise Refusal(HTTPStatus.BAD_REQUEST, "send no body, and name at most one card: ?device=ID")
        if not devices:
            raise Refusal(HTTPStatus.CONFLICT, "the rig has not found its cards yet; try again soon")
        ids = {str(device.index): device.id for device in devices} | {d.id: d.id for d in devices}
        if query and query[0][1] not in ids:
            known = ", ".join(f"{device.index} ({device.id})" for device in devices)
            raise Refusal(HTTPStatus.NOT_FOUND, f"there is no such card; the rig has {known}")
        action(ids[query[0][1]] if query else None)
        return response(b'{"ok": true}\n')

    async def _reload(self, _request: BaseRequest, _body: bytes) -> Response:
        try:
            await self._reload_config()
        except HashrigError as error:
            text = f"the config was not reloaded; the running one stays: {self._cache.clean(str(error))}"
            raise Refusal(HTTPStatus(422), text) from None
        config = self._cache.report().status.config
        return response(json.dumps({"ok": True, "config": config.model_dump()}).encode() + b"\n")


def _require_method(request: BaseRequest, *allowed: str) -> None:
    if request.method not in allowed:
        raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, f"use {allowed[0]}", {"Allow": ", ".join(allowed)})


@functools.cache
def _pages() -> dict[str, tuple[bytes, str]]:
    """Read all of the dashboard's files, so that no path of a request ever reaches the file system."""
    pages = {
        f"/static/{file.relative_to(_DASHBOARD).as_posix()}": (file.read_bytes(), _CONTENT_TYPES[file.suffix])
        for file in _DASHBOARD.rglob("*")
        if file.suffix in _CONTENT_TYPES
    }
    return {**pages, "/": pages["/static/index.html"]}
