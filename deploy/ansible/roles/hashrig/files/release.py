"""Runs on a rig. Compares it with the wanted release, or puts that release beside the running one.

    python release.py compare|stage < request.json

ROOT/versions/NAME     one virtual environment for each build of hashrig
ROOT/releases/NUMBER   a config, its secrets, the unit, and `venv`, a link to the version
ROOT/current           a link to the release that the service starts
ROOT/proven            a link to the last release that was seen mining
"""

from __future__ import annotations  # An older Python must get as far as the message in main().

import base64
import fcntl
import grp
import json
import os
import re
import shutil
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Json = dict[str, Any]

COMPLETE = "complete"
PIP_THAT_SERVES_OTHERS = (22, 3)


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def contents(request: Json) -> dict[str, bytes]:
    return {name: base64.b64decode(data) for name, data in request["files"].items()}


def compare(root: Path, request: Json) -> Json:
    """Writes nothing, and returns nothing that depends on a secret's value but whether it differs."""
    current, wanted = root / "current", contents(request)
    version = root / "versions" / request["version"]
    differences = [name for name, data in wanted.items() if read(current / name) != data]
    if (current / "venv").resolve() != version.resolve() or not (version / COMPLETE).exists():
        differences.append("the version")
    if request["unit_file"] and read(Path(request["unit_file"])) != wanted["hashrig.service"]:
        differences.append("the installed unit")
    if len(differences) > 1:
        differences = [name for name in differences if name != "summary.yaml"]
    if not current.exists():
        differences = ["everything (first install)"]
    elif current.resolve() != (root / "proven").resolve():
        differences.append("an interrupted roll-out")
    return {"differences": differences, "has_version": (version / COMPLETE).exists()}


def pip_for(folder: Path) -> list[str | Path]:
    """Makes the environment. A recent pip outside it saves installing one inside."""
    try:
        outside = tuple(map(int, re.findall(r"\d+", metadata.version("pip"))[:2])) >= PIP_THAT_SERVES_OTHERS
    except metadata.PackageNotFoundError:
        outside = False
    venv.create(folder, clear=True, symlinks=True, with_pip=not outside)
    python = folder / "bin" / "python"
    return [sys.executable, "-m", "pip", "--python", python] if outside else [python, "-m", "pip"]


def install(root: Path, request: Json) -> Path:
    folder, wheel = Path(root, "versions", request["version"]), Path(root, "wheels", request["wheel"])
    if not (folder / COMPLETE).exists():
        command = [*pip_for(folder), "install", "--disable-pip-version-check", "--no-input", "--quiet"]
        done = subprocess.run([*command, *request["pip_args"], wheel], capture_output=True, text=True)
        if done.returncode:
            shutil.rmtree(folder)
            sys.exit(f"pip could not install {wheel.name}: {done.stderr[-1500:]}")
        os.sync()
        (folder / COMPLETE).touch()
    wheel.unlink(missing_ok=True)
    return folder


def stage(root: Path, request: Json) -> Json:
    os.umask(0o022)
    releases, group = root / "releases", grp.getgrnam(request["group"]).gr_gid
    releases.mkdir(parents=True, exist_ok=True)
    with (root / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit("another roll-out is still at work on this rig; try again when it has ended")
        version = install(root, request)
        os.umask(0o027)
        numbers = [int(path.name) for path in releases.iterdir() if path.name.isdecimal()]
        release = releases / str(max(numbers, default=0) + 1)
        for name, data in contents(request).items():
            (release / name).parent.mkdir(parents=True, exist_ok=True)
            (release / name).write_bytes(data)
        (release / "run").chmod(0o750)
        for path in (release, *release.rglob("*")):
            os.chown(path, -1, group)
        (release / "venv").symlink_to(version)
        os.sync()
    return {"release": release.name}


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"{sys.executable} is older than Python 3.11; set hashrig_python to a newer one")
    request = json.load(sys.stdin)
    try:
        print(json.dumps({"compare": compare, "stage": stage}[sys.argv[1]](Path(request["root"]), request)))
    except (OSError, KeyError, subprocess.CalledProcessError) as error:
        sys.exit(f"could not {sys.argv[1]} the release: {error}")


if __name__ == "__main__":
    main()
