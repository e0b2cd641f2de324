"""Installs outside packages into a folder of their own, for child processes to find."""

import shutil
import subprocess
import sys

from tests.support import hashrig


def install(source, site):
    """From a copy, since a build leaves files beside its source."""
    copy = shutil.copytree(source, site.with_name(f"{site.name}-source"))
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, copy], check=True
    )
    return site


def succeeds(*arguments, **options):
    result = hashrig(*arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def own_tests(folder, *options):
    """The output of a package's own tests, which passed."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "pytest",
        "-v",
        "-p",
        "no:cacheprovider",
        "-c",
        "pyproject.toml",
        *options,
    ]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
