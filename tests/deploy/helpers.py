import os
import site
import subprocess
import time

from tests.support import ROOT, program

DEPLOY = ROOT / "deploy"
DEADLINE = 300
MAMBA = {"MAMBA_ROOT_PREFIX": str(ROOT / ".tools" / "mamba")}
# As a .pth file, this lends the tests' libraries to a new environment, which then downloads none.
BORROWED_LIBRARIES = "".join(f"{folder}\n" for folder in site.getsitepackages())


def wait_for(condition, seconds=DEADLINE):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.1)
    return value


def conda_environment(package):
    """A package of conda-forge, installed once into an ignored folder."""
    folder = ROOT / ".tools" / package.replace("=", "-")
    if not (folder / "bin").exists():
        create = [program("micromamba"), "create", "--yes", "--quiet", "--no-pyc", "--prefix", folder]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *channel, package], env=os.environ | MAMBA, check=True)
    return folder
