"""Lists the devices from a child process, so that a driver that crashes or hangs takes only the child."""

import contextlib
import os
import pickle
import subprocess
import sys

from hashrig.devices.info import Survey
from hashrig.text import printable

TIMEOUT = 60.0


def survey(timeout: float = TIMEOUT) -> Survey:
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        answer, complaints = child.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        return Survey((), (f"an OpenCL driver did not answer within {timeout:g} s",))
    finally:
        child.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(1)
    if not answer:
        last = complaints.decode(errors="replace").strip().rpartition("\n")[2]
        return Survey(
            (), (f"an OpenCL driver crashed (status {child.returncode}) {printable(last)}".strip(),)
        )
    found: Survey = pickle.loads(answer)
    return found


def _answer() -> None:
    # Drivers print to standard output, so the answer gets a descriptor of its own.
    with os.fdopen(os.dup(1), "wb") as channel:
        os.dup2(2, 1)
        from hashrig.devices.discovery import discover

        pickle.dump(discover()[0], channel)
    os._exit(0)


if __name__ == "__main__":
    _answer()
