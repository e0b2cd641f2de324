"""Runs on a rig. Compares it with the wanted release, or puts that release beside the running one.

    python release.py compare|stage < request.json

ROOT/versions/NAME     for each build of hashrig, its unpacked archive or a virtual environment
ROOT/releases/NUMBER   a config, its secrets, the unit, and `venv`, a link to the version
ROOT/current           a link to the release that the service starts
ROOT/proven            a link to the last release that was seen mining
"""

from __future__ import annotations  # This file must run on the rig's own Python, from 3.8 on.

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
PIP_INSTALL = ["install", "--disable-pip-version-check", "--no-input", "--quiet"]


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


def is_wheel(request: Json) -> bool:
    return bool(request["package"].endswith(".whl"))


def run(command: list[str | Path], failure: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{failure}: {done.stderr[-1500:]}")


def unpack(archive: Path, folder: Path, request: Json) -> None:
    """Its `bin` is made like a virtual environment's, so that one unit serves both."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "bin").mkdir(parents=True)
    tar: list[str | Path] = ["tar", "--strip-components=1", "--no-same-owner", "-C", folder, "-xzf", archive]
    run(tar, f"could not unpack {archive.name}")
    for name in ("hashrig", "python"):
        (folder / "bin" / name).symlink_to(f"../{name}")
    python, pip_args = folder / "python", request["pip_args"]
    run(
        [python, "-m", "hashrig", "--version"],
        "the archive does not run here (it needs x86-64 and glibc 2.27)",
    )
    if pip_args:
        # pip needs a requirement even if the arguments are only options. This one is already met.
        itself = f"hashrig=={request['version'].rpartition('-')[0]}"
        run([python, "-m", "pip", *PIP_INSTALL, *pip_args, itself], "pip could not install hashrig_pip_args")
    if "--no-compile" not in pip_args:  # The service cannot write here, so it would compile at each start.
        subprocess.run([python, "-m", "compileall", "-j0", "-qq", folder / "runtime"], capture_output=True)


def install(root: Path, request: Json) -> Path:
    folder, package = Path(root, "versions", request["version"]), Path(root, "packages", request["package"])
    try:
        if not (folder / COMPLETE).exists():
            if is_wheel(request):
                pip = [*pip_for(folder), *PIP_INSTALL, *request["pip_args"], package]
                run(pip, f"pip could not install {package.name}")
            else:
                unpack(package, folder, request)
            os.sync()
            (folder / COMPLETE).touch()
    finally:
        package.unlink(missing_ok=True)
        if not (folder / COMPLETE).exists():
            shutil.rmtree(folder, ignore_errors=True)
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
    return {
        "release": release.name,
        "python": sys.executable if is_wheel(request) else str(version / "python"),
    }


def main() -> None:
    request = json.load(sys.stdin)
    if sys.version_info < (3, 11) and is_wheel(request):
        sys.exit(
            f"{sys.executable} is older than Python 3.11; roll out hashrig_archive, which brings its own, "
            "or set hashrig_python to a newer one"
        )
    try:
        print(json.dumps({"compare": compare, "stage": stage}[sys.argv[1]](Path(request["root"]), request)))
    except (OSError, KeyError, subprocess.CalledProcessError) as error:
        sys.exit(f"could not {sys.argv[1]} the release: {error}")


if __name__ == "__main__":
    main()
