"""hashrig as a user installs it: from a wheel, away from the checkout."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import ROOT, program


def run(*command, cwd):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    for name in ("core", "plugins"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=folder)
    return next(folder.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_of_both_packages(wheel):
    wanted = {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, package in (("core", "hashrig"), ("plugins", "hashrig_plugins"))
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert wanted - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_help_and_config_check_load_neither_numba_nor_opencl(tmp_path):
    for arguments in (["--help"], ["config", "check", ROOT / "config.example.yaml"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "hashrig", *arguments], capture_output=True, text=True
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "typer" in imported
        assert not imported & {"numba", "pyopencl"}


@pytest.mark.full
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_in_a_new_environment(source, wheel, tmp_path):
    program("git")
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run("env/bin/pip", "install", wheel if source == "wheel" else f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert "share accepted" in run("env/bin/hashrig", "demo", "--seconds", 5, cwd=tmp_path)
