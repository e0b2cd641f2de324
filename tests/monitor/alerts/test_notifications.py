"""Notifications, through the real Apprise, to a web server on loopback."""

import asyncio
import contextlib
import random
import subprocess
from itertools import pairwise

import pytest
import yaml
from aiohttp import web

from hashrig.config.sections.alerts import AlertsConfig
from hashrig.monitor.alerts import notifier
from hashrig.monitor.alerts.episodes import Alarm, Episodes
from hashrig.testing.pool import LocalPool
from tests.devices.hardware.conftest import API, FAST
from tests.mining.rig import entry, until
from tests.mining.toy import TOY
from tests.support import HASHRIG, hashrig

KEY = "s3cret-key-0123456789"
HOT = Alarm("warning", "Card 0 is too hot")


class Service:
    """Takes messages at /ok and heartbeats at /beat. /refuse answers 500, and /hang never answers."""

    def __init__(self):
        self.messages, self.beats, self.hung = [], 0, 0

    def url(self, way, scheme="json"):
        return f"{scheme}://127.0.0.1:{self.port}/{way}/{KEY}"

    @property
    def bodies(self):
        return [message["message"] for message in self.messages]

    async def handle(self, request):
        match request.match_info["way"]:
            case "ok":
                self.messages.append(await request.json())
            case "beat":
                self.beats += 1
            case "hang":
                self.hung += 1
                await asyncio.Event().wait()
            case _:
                return web.Response(status=500)
        return web.Response()


@pytest.fixture
async def service():
    service, app = Service(), web.Application()
    app.router.add_route("*", "/{way}/" + KEY, service.handle)
    runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    service.port = runner.addresses[0][1]
    yield service
    await runner.cleanup()


def changes(present_at, seconds, after=60):
    """The times at which the problem is told to have begun, ended, begun again, and so on."""
    episodes = Episodes({}, 0)
    told = [
        bool(episodes.update({"a": HOT} if present_at(t) else {}, t, after, lambda _: False))
        for t in range(seconds)
    ]
    return [t for t, (before, now) in enumerate(pairwise(told), 1) if before != now]


def test_a_problem_is_told_once_and_only_if_it_lasts():
    assert changes(lambda t: 100 <= t < 150, 1000) == []
    assert changes(lambda t: 100 <= t < 400, 1000) == [160, 459]
    assert changes(lambda t: t < 600 and t % 80 < 40, 1000) == [101, 659]


@pytest.mark.parametrize("seed", range(5))
def test_a_problem_that_keeps_returning_is_no_flood(seed):
    present, absent = (random.Random(seed + i).randrange(70, 600) for i in (0, 100))
    assert 1 <= len(changes(lambda t: t % (present + absent) < present, 6 * 3600)) <= 9


async def test_a_recipient_that_was_down_is_told_later_and_none_is_flooded(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path))
    sent = []

    async def deliver(_url, message):
        sent.append((now, message))
        return "no route" if now < 100 else None

    monkeypatch.setattr(notifier, "deliver", deliver)
    config, alerts = (
        AlertsConfig(notify="json://127.0.0.1:9", after=0),
        await notifier.Notifier.open("rig", 0),
    )
    for now in range(3600):
        alerts.update(config, {str(i): HOT for i in range(now // 10 + 1)}, now)
        await asyncio.gather(*alerts.sending)
    assert [time for time, _ in sent[:4]] == [0, 15, 45, 105]
    assert sent[3][1].title == "hashrig rig: 11 new problems"
    assert len(sent[3:]) == notifier.BURST + 5
    assert sent[-1][1].body.splitlines()[19:] == ["and 41 more"]


async def test_a_rig_tells_of_a_problem_once_and_of_its_end_after_a_restart(hardware, service):
    alerts = {
        "notify": [service.url("hang"), service.url("ok")],
        "after": "1s",
        "level": "critical",
        "heartbeat": service.url("beat", "http"),
        "heartbeat_interval": "1s",
    }
    async with LocalPool(TOY, **FAST) as pool:
        config = {"rig": "shed", "pools": [entry(pool)], "expected_cards": 2, "alerts": alerts}
        async with hardware.rig(config, "nvidia") as rig:
            await rig.until(lambda: rig.seen("alert sent") and service.hung and service.beats >= 3)
            await rig.next("share accepted")
            await rig.stop(pool)
        assert KEY not in str(rig.events)
        (message,) = service.messages
        assert (message["title"], message["type"]) == ("hashrig shed: 1 new problem", "failure")
        assert message["message"] == "Critical: Cards are missing: found 1 of 2 expected cards"

        async with hardware.rig(config | {"expected_cards": 1}, "nvidia") as rig:
            await rig.until(lambda: rig.seen("alert sent"))
            await rig.stop()
    assert service.bodies[1:] == ["Ended: Cards are missing: found 1 of 2 expected cards"]


async def test_the_test_command_names_what_fails(tmp_path, service):
    alerts = {"notify": [service.url("ok"), service.url("refuse")], "heartbeat": service.url("beat", "http")}
    (tmp_path / "hashrig.yaml").write_text(yaml.safe_dump({"rig": "@everyone", "alerts": alerts}))
    done = await asyncio.to_thread(hashrig, "alerts", "test", cwd=tmp_path)
    sent, failed, beat = done.stdout.splitlines()
    assert (done.returncode, sent, beat) == (1, "notify[0] (json): sent", "heartbeat: sent")
    assert failed.startswith("notify[1] (json): failed: ")
    assert "500" in failed
    assert KEY not in done.stdout + done.stderr
    assert ([m["title"] for m in service.messages], service.beats) == (["hashrig @\u200beveryone: a test"], 1)


async def test_fleet_status_tells_of_a_rigs_problem_and_of_its_death(hardware, service):
    fleet, alerts = hardware.folder / "fleet", hardware.folder / "watcher.yaml"
    fleet.mkdir()
    alerts.write_text(yaml.safe_dump({"alerts": {"notify": service.url("ok"), "after": "1s"}}))
    command = [*HASHRIG, "fleet", "status", fleet, "--notify", alerts, "--interval", "0.3", "--timeout", "20"]
    async with LocalPool(TOY, **FAST) as pool, contextlib.AsyncExitStack() as stack:
        config = {"rig": "shed", "pools": [entry(pool)], "api": API}
        rig = await stack.enter_async_context(hardware.rig(config, devices=1))
        await rig.next("share accepted")
        address = rig.seen("api listening")[0]["address"].removeprefix("http://").rstrip("/")
        (fleet / "shed.yaml").write_text(yaml.safe_dump(config | {"api": {"listen": address}}))
        watcher = await asyncio.create_subprocess_exec(*command, stdout=subprocess.DEVNULL)
        stack.push_async_callback(watcher.wait)
        stack.callback(watcher.terminate)
        await rig.until(lambda: service.messages)
        rig.process.kill()
        await until(lambda: len(service.messages) == 2)
    assert service.bodies[0].startswith("Warning: shed: The CPU mines in place of a GPU")
    assert service.bodies[1].startswith(f"Critical: shed is down: {address}")
    assert service.messages[1]["title"] == "hashrig fleet: 1 new problem, 1 still open"
