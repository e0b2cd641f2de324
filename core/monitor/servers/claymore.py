"""Claymore's API, as ethminer has it: `miner_getstat1`, and nothing that changes the rig."""

import json
from collections.abc import Callable

from hashrig.monitor.servers.raw import escape, parse_object
from hashrig.monitor.status.model import Status
from hashrig.monitor.status.observer import Report

_METHOD = "miner_getstat1"


def answer(report: Callable[[], Report], request: bytes, last: bool) -> bytes:
    """A request that does not start as JSON, such as a browser's, gets no reply."""
    if request.strip()[:1] not in (b"{", b""):
        return b""
    call = parse_object(request, last)
    reply: dict[str, object]
    if call is None:
        reply = {"error": {"code": -32700, "message": "the request is not a JSON object"}}
    elif call.get("method") != _METHOD:
        reply = {"error": {"code": -32601, "message": f"this API is read-only, and has only {_METHOD}"}}
    else:
        reply = {"result": _statistics(report().status), "error": None}
    given = call.get("id") if call else None
    number = given if isinstance(given, int | str) else None
    return json.dumps({"id": number, "jsonrpc": "2.0", **reply}).encode() + b"\n"


def _statistics(status: Status) -> list[str]:
    devices, totals = status.devices, status.totals
    rate = round(sum(device.rate for device in devices) / 1000)
    pool = max(status.pools, key=lambda pool: (pool.devices, pool.state == "ready"))
    readings = [value for d in devices for value in (d.sensors.temperature, d.sensors.fan_percent)]
    return [
        f"hashrig-{status.version}",
        str(int(status.uptime // 60)),
        f"{rate};{totals.shares.accepted};{totals.shares.rejected}",
        ";".join(str(round(device.rate / 1000)) for device in devices),
        "0;0;0",
        ";".join("off" for _ in devices),
        ";".join(str(round(value or 0)) for value in readings),
        escape(";", pool.url.partition("://")[2]),
        f"{totals.hardware_errors};{totals.pool_switches};0;0",
    ]
