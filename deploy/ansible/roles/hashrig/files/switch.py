"""Runs on a rig. Tests a staged release's new pools, starts or reloads it, and keeps it only if it mines.

    python switch.py REQUEST_AS_JSON

The whole step is here, so that a rig finishes or undoes it even when the control machine goes away.
release.py describes the folders.
"""

import contextlib
import fcntl
import http.client
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Api = tuple[str, int, str | None]
"""Host, port and token."""

POLL = 0.5
VERSIONS_KEPT = 3
HOPELESS_REJECTIONS = 10
COMMAND_TIMEOUT = 2000
RELOAD_TIMEOUT = 30
POOL_TESTS = 2
RELOADABLE = ("rig.yaml", "summary.yaml")
UNSETTLED = ("starting", "loading", "restarting", "parked")
# Run by the release's own hashrig, with the release's own secrets.
READ_CONFIG = """
import hashlib, json, sys
from hashrig.algorithm.registry import Registry
from hashrig.config import load_config
from hashrig.errors import HashrigError
try:
    config = load_config(sys.argv[1], Registry())
except HashrigError as error:
    sys.exit(str(error))
api = config.api
if not api or not api.listen.port:
    sys.exit("it needs an api section with a fixed port, where accepted shares can be seen")
host = api.listen.from_this_machine.host
def connection(pool):
    keys = sorted(pool.model_fields_set - {"name", "timeout", "feed", "coin", "fee"})
    values = [getattr(pool, key) for key in keys]
    shown = [str(v.get_secret_value() if hasattr(v, "get_secret_value") else v) for v in values]
    text = json.dumps([keys, shown]).replace(sys.argv[1].rpartition("/")[0], "")
    return hashlib.sha256(text.encode()).hexdigest()
pools = [connection(pool) for pool in config.pools]
print(json.dumps([host, api.listen.port, api.token and api.token.get_secret_value(), pools]))
"""


class Failed(Exception):
    pass


@dataclass(frozen=True)
class Settings:
    """What this script must know of a release's config."""

    api: Api
    pools: list[str]
    """For each pool, a hash of the keys that decide whether it can be reached and takes the login."""


def run(command: list[str | Path], what: str, allowed: tuple[int, ...] = (0,)) -> str:
    """The output goes to a file, since a daemon that the command starts would hold a pipe open."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=COMMAND_TIMEOUT
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failed(f"{what}: {error}") from None
        output.seek(0)
        text = output.read().strip()
    if status not in allowed:
        raise Failed(f"{what}: {text[-1500:] or f'exit status {status}'}")
    return text


def python_of(release: Path, *arguments: str | Path) -> list[str | Path]:
    """The command that runs a release's own Python with its secrets."""
    return ["sh", "-c", 'set -a; . "$0/secrets.env"; exec "$0/venv/bin/python" -I "$@"', release, *arguments]


def settings_of(release: Path) -> Settings:
    answer = run(python_of(release, "-c", READ_CONFIG, release / "rig.yaml"), "the config was refused")
    host, port, token, pools = json.loads(answer.splitlines()[-1])
    return Settings((host, port, token), pools)


def check_pools(release: Path, new: list[bool], excused: dict[str, str]) -> None:
    """Raises Failed if a pool that is `new` fails each test. One that was down before the change may."""
    command = python_of(release, "-m", "hashrig", "pool", "test", release / "rig.yaml", "--json")
    for attempt in range(POOL_TESTS):
        time.sleep(2 * attempt)
        output = run(command, "the pools could not be tested", allowed=(0, 1))
        try:
            reports, _ = json.JSONDecoder().raw_decode(output, output.index("[\n"))
        except ValueError:
            raise Failed(f"the pools could not be tested: {output[-1500:]}") from None
        failures = [
            f"the new pool {report['pool']} failed its test at the step {name}: {step['detail']}"
            for report, is_new in zip(reports, new, strict=True)
            for name, step in report["steps"].items()
            if is_new and step["result"] == "fail" and report["url"] not in excused
        ]
        if not failures:
            return
    raise Failed("; ".join(failures))


def only_config_differs(old: Path, new: Path) -> bool:
    """A new version, variable or unit needs a restart, and so may a file that the config names."""

    def others(release: Path) -> dict[Path, bytes]:
        files = [*release.glob("*"), *release.glob("files/*")]
        return {
            f.relative_to(release): f.read_bytes()
            for f in files
            if f.is_file() and str(f.relative_to(release)) not in RELOADABLE
        }

    return (old / "venv").resolve() == (new / "venv").resolve() and others(old) == others(new)


def status_at(api: Api) -> Json | None:
    """None if there is no answer."""
    host, port, token = api
    with contextlib.closing(http.client.HTTPConnection(host, port, timeout=5)) as link:
        try:
            link.request(
                "GET", "/api/v1/status", headers={"Authorization": f"Bearer {token}"} if token else {}
            )
            status = json.load(link.getresponse())
            return status if "uptime" in status else None
        except (OSError, ValueError, TypeError, http.client.HTTPException):
            return None


def ailments(status: Json) -> dict[str, str]:
    """What accepted shares can hide: a backup pool covers for a mistyped one, and one card for another."""
    pools = {
        p["url"]: f"pool {p['name']} is {p['state']}: {p['reason']}".rstrip(": ")
        for p in status["pools"]
        if p["state"] in ("down", "connecting")
    }
    cards = {
        d["id"]: f"card {d['id']} is {d['state']} {d['detail']}".strip()
        for d in status["devices"]
        if d["state"] in UNSETTLED
    }
    missing = {p["code"]: p["text"] for p in status["health"]["problems"] if p["code"] == "cards_missing"}
    return pools | cards | missing


def lost_gpus(before: Json | None, api: Api) -> str:
    """Says so if the rig has fewer GPUs than before. The first release shows only those that mine."""
    if before is None:
        return ""
    if (after := status_at(api) or status_at(api)) is None:
        return "it has stopped answering"
    had, has = (status["totals"].get("gpus") for status in (before, after))
    if had is None or has is None:
        had, mining = (sum(not d["id"].startswith("cpu-") for d in s["devices"]) for s in (before, after))
        has = max(has or 0, mining)
    return f"it finds {has} of the {had} GPUs that it had" if has < had else ""


def resting(status: Json) -> bool:
    """Whether the rig is outside the hours of its schedule, when it can give no shares."""
    return bool(status["devices"]) and all(d["choice"]["rule"] == "schedule" for d in status["devices"])


def changing(status: Json, excused: dict[str, str]) -> bool:
    """Whether a card may still be mining as before a reload, while it connects or loads anew."""
    pool_is_down = any(pool["state"] == "down" or pool["url"] in excused for pool in status["pools"])
    return any(
        d["state"] in UNSETTLED or (d["choice"]["rule"] == "failover" and not pool_is_down)
        for d in status["devices"]
        if d["id"] not in excused
    )


def shares_since(status: Json, start: Json | None) -> Json:
    now, then = status["totals"]["shares"], start["totals"]["shares"] if start else {}
    old = {(r["outcome"], r["reason"]): r["count"] for r in then.get("reasons", [])}
    reasons = [r | {"count": r["count"] - old.get((r["outcome"], r["reason"]), 0)} for r in now["reasons"]]
    counts = {key: now[key] - then.get(key, 0) for key in ("accepted", "rejected")}
    return counts | {"reasons": [r for r in reasons if r["count"]]}


def objections(status: Json, shares: Json, wanted: int, excused: dict[str, str] | None) -> list[str]:
    """Why this is not yet proof of mining. `excused` None excuses every ailment."""
    totals, found, ill = status["totals"], [], ailments(status)
    if resting(status):
        pass
    elif shares["accepted"] < wanted or shares["rejected"] > shares["accepted"]:
        found.append(f"{shares['accepted']} shares accepted of the {wanted} needed")
        found += [f"{r['count']} {r['outcome']}: {r['reason']}" for r in shares["reasons"]]
    elif not totals["mining"]:
        found.append("no card is mining")
    if found:
        return [*found, *ill.values()]
    return [] if excused is None else [text for key, text in ill.items() if key not in excused]


class Rig:
    def __init__(self, request: Json) -> None:
        self.request, self.root = request, Path(request["root"])
        self.unit = Path(request["unit_file"]) if request["unit_file"] else None

    def service(self, action: str) -> str:
        return run(["sh", "-c", self.request[f"{action}_command"]], f"the {action} command failed")

    def linked(self, name: str) -> Path | None:
        return (self.root / name).resolve() if (self.root / name).exists() else None

    def link(self, name: str, release: Path) -> None:
        draft = self.root / f".{name}"
        draft.unlink(missing_ok=True)
        draft.symlink_to(release.relative_to(self.root.resolve()))
        draft.replace(self.root / name)

    def write_unit(self, text: bytes) -> None:
        if self.unit:
            draft = self.unit.with_name(f".{self.unit.name}.new")
            draft.write_bytes(text)
            draft.chmod(0o644)
            draft.replace(self.unit)

    def start(self, release: Path, api: Api, timeout: float, excused: dict[str, str] | None) -> str:
        """Restart into the release, and say what proved it. Raises Failed or OSError."""
        self.link("current", release)
        self.write_unit((release / "hashrig.service").read_bytes())
        began = time.monotonic()
        self.service("restart")

        def new_shares(status: Json) -> Json | str:
            if status["uptime"] > time.monotonic() - began:
                return f"the process at {api[0]}:{api[1]} is older than the restart"
            return shares_since(status, None)

        return self.await_proof(api, timeout, excused, new_shares)

    def can_reload(self, proven: Path, release: Path, running: Json) -> bool:
        """A reload would not end a pause, so a paused rig is restarted."""
        try:
            arguments = Path(f"/proc/{running['pid']}/cmdline").read_bytes().split(b"\0")
            same_unit = not self.unit or self.unit.read_bytes() == (release / "hashrig.service").read_bytes()
        except OSError:
            return False
        is_the_service = os.fsencode(self.root / "current" / "rig.yaml") in arguments
        paused = any(device["choice"]["rule"] == "paused" for device in running["devices"])
        return is_the_service and same_unit and not paused and only_config_differs(proven, release)

    def reload(self, release: Path, api: Api, running: Json, excused: dict[str, str]) -> str | None:
        """Reload into the release, and say what proved it. None means that the miner did not take it."""
        self.link("current", release)
        os.kill(running["pid"], signal.SIGHUP)
        deadline = time.monotonic() + RELOAD_TIMEOUT
        while not ((first := status_at(api)) and first["config"]["reloads"] > running["config"]["reloads"]):
            if time.monotonic() > deadline or (
                first and first["config"]["error"] != running["config"]["error"]
            ):
                return None
            time.sleep(POLL)
        time.sleep(2 * POLL)  # Shares that were on their way prove nothing.
        start: Json | None = None

        def new_shares(status: Json) -> Json | str:
            nonlocal start
            if status["pid"] != running["pid"]:
                raise Failed("the miner ended after the reload")
            if start is None or changing(status, excused):
                start = status
            return shares_since(status, start)

        return self.await_proof(api, self.request["timeout"], excused, new_shares) + " after a reload"

    def await_proof(
        self,
        api: Api,
        timeout: float,
        excused: dict[str, str] | None,
        new_shares: Callable[[Json], Json | str],
    ) -> str:
        """`new_shares` gives the shares that count, or why none does. Raises Failed."""
        deadline = time.monotonic() + timeout
        while True:
            if (status := status_at(api)) is None:
                causes = [f"nothing answers at {api[0]}:{api[1]}"]
            elif isinstance(shares := new_shares(status), str):
                causes = [shares]
            elif not (causes := objections(status, shares, self.request["shares"], excused)):
                if resting(status):
                    return "outside its schedule, so no shares were waited for"
                return f"mining, with {shares['accepted']} new shares accepted"
            elif not shares["accepted"] and shares["rejected"] >= HOPELESS_REJECTIONS:
                raise Failed("; ".join(causes))
            if time.monotonic() > deadline:
                raise Failed(f"after {timeout:g} s, {'; '.join(causes)}")
            time.sleep(POLL)

    def last_words(self) -> list[str]:
        with contextlib.suppress(Failed):
            return self.service("log").splitlines()[-10:]
        return []

    def roll_back(self, proven: Path, before: Json | None) -> str:
        try:
            self.start(proven, api := settings_of(proven).api, self.request["rollback_timeout"], None)
        except (Failed, OSError) as error:
            return f"It was rolled back, but is NOT MINING: {error}."
        loss = lost_gpus(before, api)
        return (
            f"It was rolled back and mines, but {loss}."
            if loss
            else "It was rolled back, and is mining again."
        )

    def withdraw(self, foreign_unit: bytes | None) -> str:
        """Undo a first install."""
        (self.root / "current").unlink(missing_ok=True)
        try:
            if foreign_unit is not None:
                self.write_unit(foreign_unit)
                self.service("restart")
                return "This was its first install, so the unit that it had before was put back and started."
            self.service("stop")
            if self.unit:
                self.unit.unlink(missing_ok=True)
        except (Failed, OSError) as error:
            return f"This was its first install, and it could not be undone: {error}."
        return "This was its first install, so the service was stopped and removed."

    def switch(self, release: Path) -> Json:
        proven, before, old = self.linked("proven"), None, None
        try:
            new = settings_of(release)
            if proven and proven == self.linked("current"):
                with contextlib.suppress(Failed):
                    old = settings_of(proven)
                before = status_at(new.api) or (status_at(old.api) if old else None)
            excused = ailments(before) if before else {}
            new_pools = [not old or pool not in old.pools for pool in new.pools]
            if self.request["test_pools"] and any(new_pools):
                check_pools(release, new_pools, excused)
        except Failed as error:
            return {"kept": False, "message": f"{error}. The service was not touched."}
        first = not self.linked("current")
        foreign_unit = self.unit.read_bytes() if first and self.unit and self.unit.exists() else None
        try:
            proof = None
            if self.request["reload"] and proven and before and self.can_reload(proven, release, before):
                proof = self.reload(release, new.api, before, excused)
            proof = proof or self.start(release, new.api, self.request["timeout"], excused)
            if loss := lost_gpus(before, new.api):
                raise Failed(loss)
        except Exception as error:  # Whatever went wrong, the rig must get back to mining.
            log, cause = self.last_words(), error if isinstance(error, Failed) else repr(error)
            if proven:
                self.link("current", proven)
            outcome = self.roll_back(proven, before) if proven else self.withdraw(foreign_unit)
            return {"kept": False, "message": f"{cause}. {outcome}", "log": log}
        self.link("proven", release)
        (release / "venv" / "complete").touch()
        return {"kept": True, "message": proof}

    def tidy(self) -> None:
        """Old secrets go. The versions that last mined stay, so that going back needs no download."""
        kept = set(filter(None, [self.linked("current"), self.linked("proven")]))
        for release in (self.root / "releases").iterdir():
            if release.resolve() not in kept:
                shutil.rmtree(release)
        used = {(release / "venv").resolve() for release in kept}
        marks = sorted(self.root.glob("versions/*/complete"), key=lambda mark: mark.stat().st_mtime)
        for mark in marks[:-VERSIONS_KEPT]:
            if mark.parent.resolve() not in used:
                mark.unlink()
                shutil.rmtree(mark.parent)


def main() -> None:
    rig = Rig(json.loads(sys.argv[1]))
    with (rig.root / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = rig.switch((rig.root / "releases" / rig.request["release"]).resolve())
        with contextlib.suppress(OSError):
            rig.tidy()
    print(json.dumps(result))


if __name__ == "__main__":
    main()
