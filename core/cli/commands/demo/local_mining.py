"""Starts a local pool and mines on it."""

import structlog

from hashrig.algorithm.registry import installed_plugins
from hashrig.cli.mining.session import Display, mine
from hashrig.config import config_from_values
from hashrig.devices.discovery.survey import find_devices
from hashrig.devices.info import DeviceList
from hashrig.errors import HashrigError
from hashrig.mining.snapshot import Snapshot
from hashrig.testing.pool import LocalPool

log = structlog.get_logger()

_GPU_TO_CPU = 256
"""Roughly how many times faster a GPU is than a CPU. The pool then adjusts the difficulty."""
_LONGEST_SET_UP = 900.0
_WAIT_FOR_FIRST_SHARE = 30.0


async def run_demo(name: str, seconds: float, display: Display, dashboard_port: int | None = None) -> None:
    """Raises HashrigError unless the pool accepts a share."""
    registry = installed_plugins()
    algorithm = registry.algorithm(name)
    survey = await find_devices()
    small = algorithm.settings.small if algorithm.settings else {}
    gpu = any(device.kind == "gpu" for device in survey.devices)
    settings = {} if gpu else dict(small)
    if settings:
        log.warning("a CPU is too slow for the real thing, so the demo uses small settings", **settings)

    async def known_devices() -> DeviceList:
        return survey

    def finished(now: Snapshot) -> bool:
        hashed = max((device.effort.seconds for device in now.devices), default=0.0)
        all_parked = bool(now.devices) and all(device.state == "parked" for device in now.devices)
        enough = hashed >= seconds + (0 if now.shares.accepted else _WAIT_FOR_FIRST_SHARE)
        return enough or (all_parked and hashed > 0) or now.uptime > seconds + _LONGEST_SET_UP

    pool = LocalPool(registry.algorithm(name, settings), share_rate=2, job_interval=5)
    pool.target //= _GPU_TO_CPU if gpu else 1
    entry = {"algorithm": algorithm.name, "user": "demo", "name": "local", "dialect": pool.dialect}
    async with pool:
        log.info("local pool started; the first start compiles kernels, which takes a while", url=pool.url)
        values = {
            "pools": [{"url": pool.url, **entry}],
            "algorithms": {algorithm.name: settings} if settings else None,
            "api": None if dashboard_port is None else {"listen": dashboard_port},
        }
        last = await mine(config_from_values(values, registry), display, finished, find_devices=known_devices)
    if not last.shares.accepted:
        raise HashrigError(
            "the demo ended with no accepted share; if it was not interrupted, try `hashrig doctor`"
        )
    log.info("the demo worked", algorithm=algorithm.name, accepted=pool.accepted, rejected=pool.rejected)
