"""Runs on a rig. Starts a staged release, and keeps it only if it mines.

    python switch.py REQUEST_AS_JSON

The whole step is here, so that a rig finishes or undoes it even when the control machine goes away.
release.py describes the folders.
"""

import contextlib
import fcntl
import http.client
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Api = tuple[str, int, str | None]
"""Host, port and token."""

POLL = 0.5
VERSIONS_KEPT = 3
HOPELESS_REJECTIONS = 10
COMMAND_TIMEOUT = 2000
UNSETTLED = ("starting", "loading", "restarting", "parked")
# Run by the release's own hashrig, with the release's own secrets.
READ_API = """
import json, sys
from hashrig.algorithm.registry import Registry
from hashrig.config import load_config
from hashrig.errors import HashrigError
try:
    api = load_config(sys.argv[1], Registry()).api
except HashrigError as error:
    sys.exit(str(error))
if not api or not api.listen.port:
    sys.exit("it needs an api section with a fixed port, where accepted shares can be seen")
host = api.listen.from_this_machine.host
print(json.dumps([host, api.listen.port, api.token and api.token.get_secret_value()]))
"""


class Failed(Exception):
    pass


def run(command: list[str | Path], what: str) -> str:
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
    if status:
        raise Failed(f"{what}: {text[-1500:] or f'exit status {status}'}")
    return text


def api_of(release: Path) -> Api:
    script = 'set -a; . "$0/secrets.env"; exec "$0/venv/bin/python" -Ic "$1" "$0/rig.yaml"'
    answer = run(["sh", "-c", script, release, READ_API], "the config was refused")
    host, port, token = json.loads(answer.splitlines()[-1])
    return host, port, token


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
    return pools | cards


def objections(status: Json, wanted: int, excused: dict[str, str] | None) -> list[str]:
    """Why this is not yet proof of mining. `excused` None excuses every ailment."""
    totals, found = status["totals"], []
    shares, ill = totals["shares"], ailments(status)
    if shares["accepted"] < wanted or shares["rejected"] > shares["accepted"]:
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

    def start(self, release: Path, api: Api, timeout: float, excused: dict[str, str] | None) -> int:
        """Returns the number of accepted shares. Raises Failed or OSError."""
        self.link("current", release)
        self.write_unit((release / "hashrig.service").read_bytes())
        began = time.monotonic()
        self.service("restart")
        deadline = time.monotonic() + timeout
        while True:
            status = status_at(api)
            if status is None:
                causes = [f"nothing answers at {api[0]}:{api[1]}"]
            elif status["uptime"] > time.monotonic() - began:
                causes = [f"the process at {api[0]}:{api[1]} is older than the restart"]
            else:
                shares = status["totals"]["shares"]
                if not (causes := objections(status, self.request["shares"], excused)):
                    return int(shares["accepted"])
                if not shares["accepted"] and shares["rejected"] >= HOPELESS_REJECTIONS:
                    raise Failed("; ".join(causes))
            if time.monotonic() > deadline:
                raise Failed(f"after {timeout:g} s, {'; '.join(causes)}")
            time.sleep(POLL)

    def last_words(self) -> list[str]:
        with contextlib.suppress(Failed):
            return self.service("log").splitlines()[-10:]
        return []

    def roll_back(self, proven: Path) -> str:
        try:
            self.start(proven, api_of(proven), self.request["rollback_timeout"], None)
        except (Failed, OSError) as error:
            return f"It was rolled back, but is NOT MINING: {error}."
        return "It was rolled back, and is mining again."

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
        proven, before = self.linked("proven"), None
        try:
            api = api_of(release)
        except Failed as error:
            return {"kept": False, "message": f"{error}. The service was not touched."}
        if proven and proven == self.linked("current"):
            with contextlib.suppress(Failed):
                before = status_at(api) or status_at(api_of(proven))
        first = not self.linked("current")
        foreign_unit = self.unit.read_bytes() if first and self.unit and self.unit.exists() else None
        try:
            accepted = self.start(release, api, self.request["timeout"], ailments(before) if before else {})
        except Exception as error:  # Whatever went wrong, the rig must get back to mining.
            log, cause = self.last_words(), error if isinstance(error, Failed) else repr(error)
            if proven:
                self.link("current", proven)
            outcome = self.roll_back(proven) if proven else self.withdraw(foreign_unit)
            return {"kept": False, "message": f"{cause}. {outcome}", "log": log}
        self.link("proven", release)
        (release / "venv" / "complete").touch()
        return {"kept": True, "message": f"mining, with {accepted} new shares accepted"}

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
