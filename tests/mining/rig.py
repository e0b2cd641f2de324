"""Runs `hashrig run` as a real process, and reads its JSON log."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess

import psutil
import yaml

from tests.support import HASHRIG, ROOT

DEADLINE = 180
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}


def toy_environment(folder, module="toy"):
    """Installs the toy plugin. Its caches are the test's own, since a crash clears them."""
    info = folder / "site" / "toy-1.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[hashrig]\ntoy = tests.mining.{module}\n")
    (folder / "faults").mkdir(exist_ok=True)
    return {
        "PYTHONPATH": os.pathsep.join(
            [str(info.parent), str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
        ),
        "TOY_FAULTS": str(folder / "faults"),
        "HASHRIG_CACHE_DIR": str(folder / "cache"),
    }


def entry(pool, **keys):
    return {"url": pool.url, "algorithm": pool.algorithm.name, "user": "wallet.rig", **keys}


def labelled(*labels):
    return [
        {"select": index, "tuning": {name: {"label": label} for name in ("toy", "toydag")}}
        for index, label in enumerate(labels)
    ]


async def until(condition, explain=lambda: "", deadline=DEADLINE):
    try:
        async with asyncio.timeout(deadline):
            while not (value := condition()):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
    except TimeoutError:
        raise AssertionError(f"waited {deadline} s in vain\n{explain()}") from None
    return value


def alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class Rig:
    def __init__(self, folder, config, *, env=None, toy="toy", launcher=()):
        self.folder, self.file, self.events = folder, folder / "rig.yaml", []
        self._env = {**os.environ, **(toy_environment(folder, toy) if toy else {}), **(env or {})}
        self._launcher = launcher
        self._read_ahead = range(0)
        self.write(config)

    def write(self, config):
        self.file.write_text(yaml.safe_dump(config))

    async def __aenter__(self):
        command = [
            *self._launcher,
            *HASHRIG,
            "run",
            self.file,
            "--log-format",
            "json",
            "--log-level",
            "debug",
        ]
        self.process = await asyncio.create_subprocess_exec(
            *command, env=self._env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self._reading = asyncio.create_task(self._read())
        return self

    async def __aexit__(self, *_):
        if self.process.returncode is None:
            self.process.kill()
        await self.ended()

    async def _read(self):
        async for line in self.process.stdout:
            self.events.append(json.loads(line) if line.startswith(b"{") else {"event": "", "raw": line})

    async def ended(self):
        await self._reading
        return await self.process.wait()

    def seen(self, event, since=0, **fields):
        """The events whose text starts with `event`."""
        return [
            e for e in self.events[since:] if e["event"].startswith(event) and fields.items() <= e.items()
        ]

    async def until(self, condition, deadline=DEADLINE):
        def checked():
            value = condition()
            assert value or not self._reading.done(), f"hashrig ended\n{self.tail()}"
            return value

        return await until(checked, self.tail, deadline)

    async def next(self, event, count=1, **fields):
        """Wait for `count` more such events, and return the last.

        Straight after another `next`, it goes on from that event, since later ones may be read already.
        """
        ahead = self._read_ahead
        since = ahead.start if ahead.stop == len(self.events) else len(self.events)
        await self.until(lambda: len(self.seen(event, since, **fields)) >= count)
        found = self.seen(event, since, **fields)[count - 1]
        self._read_ahead = range(self.events.index(found, since) + 1, len(self.events))
        return found

    async def devices(self, count):
        await self.until(lambda: len(self.seen("using device")) >= count)
        return [event["device"] for event in self.seen("using device")]

    async def mines(self, *devices, **fields):
        for device in devices:
            await self.next("share accepted", device=device, **fields)

    def tail(self):
        telling = [e for e in self.events if e["event"] not in ("share accepted", "job started")]
        return "\n".join(map(str, telling[-40:]))

    def worker(self, device):
        return self.seen("worker started", device=device)[-1]["pid"]

    def checker(self):
        return self.seen("checker started")[-1]["pid"]

    def fault(self, name, mode):
        (self.folder / "faults" / str(name)).write_text(mode)

    def reload(self, config):
        self.write(config)
        self.process.send_signal(signal.SIGHUP)

    def survivors(self):
        return [event["pid"] for event in self.events if "pid" in event and alive(event["pid"])]

    async def stop(self, *pools, number=signal.SIGTERM):
        """End it, check what must hold after any run, and return the last totals."""
        self.process.send_signal(number)
        assert await self.ended() == 0, self.tail()
        assert not self.survivors()
        assert not [e for e in self.events if "raw" in e or "exception" in e]
        (totals,) = self.seen("stopped")
        assert totals["found"] == totals["accepted"] + totals["rejected"] + totals["dropped"]
        assert sum(totals["reasons"].values()) == totals["rejected"] + totals["dropped"]
        assert not [reason for reason in totals["reasons"] if "duplicate" in reason.lower()]
        for pool in pools:
            assert set(pool.counts) <= {"accepted", "stale", "unanswered"}, pool.counts
            assert len({(s.work, s.nonce, s.digest.value) for s in pool.shares}) == len(pool.shares)
        if pools:
            assert totals["accepted"] <= sum(pool.accepted for pool in pools) <= totals["found"]
        return totals

    def assert_no_faults(self):
        """After `stop`: its one card had no restart and gave no wrong result."""
        assert [card["restarts"] + card["hardware_errors"] for card in self.seen("final summary")] == [0]
