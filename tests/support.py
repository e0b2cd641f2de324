"""What many test modules need: the optional vector files, optional programs, and the command line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
HASHRIG = [sys.executable, "-m", "hashrig"]


def shared_file(name):
    """A file under ../shared. The test is skipped where that folder is absent."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent")
    return path


def shared_json(name):
    return json.loads(shared_file(name).read_text())


def lacking(what):
    """Skip for want of an optional tool. CI installs them all, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def program(name):
    return shutil.which(name) or lacking(name)


def hashrig(*arguments, env=None, timeout=300, cwd=None):
    return subprocess.run(
        [*HASHRIG, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def without_roots_rights():
    """What to put before a command so that files' permissions bind it, also where the tests run as root."""
    return [program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
