import site
import time

from tests.support import ROOT

DEPLOY = ROOT / "deploy"
DEADLINE = 300
# As a .pth file, this lends the tests' libraries to a new environment, which then downloads none.
BORROWED_LIBRARIES = "".join(f"{folder}\n" for folder in site.getsitepackages())


def wait_for(condition):
    deadline = time.monotonic() + DEADLINE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {DEADLINE} s in vain"
        time.sleep(0.1)
    return value
