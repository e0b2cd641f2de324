"""Makes a call in a child process, so that a driver that crashes or hangs takes only the child."""

import contextlib
import faulthandler
import os
import pickle
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import TypeVar

from hashrig.errors import HashrigError
from hashrig.text import printable

_Result = TypeVar("_Result")

_OUTPUT_KEPT = 16_384
_ORPHAN_GRACE = 5


class ChildFailed(Exception):
    def __init__(self, what: str, output: str = "") -> None:
        lines = output.strip().splitlines()
        telling = [line for line in lines if re.search(r"(?i)\berror\b", line)][:1] or lines[-1:]
        super().__init__(printable(": ".join([what, *telling]), 600))
        self.output = output


def in_child(call: Callable[[], _Result], timeout: float, env: Mapping[str, str] | None = None) -> _Result:
    """The result of a picklable call, made in a new process. Raises ChildFailed."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(timeout + _ORPHAN_GRACE)],
        env={**os.environ, **(env or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        answer, output = child.communicate(pickle.dumps(call), timeout)
    except subprocess.TimeoutExpired as expired:
        raise ChildFailed(f"did not answer within {timeout:g} s", _tail(expired.stderr)) from None
    finally:
        child.kill()
        # A process that is stuck inside a driver may not die.
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(1)
    if not answer:
        raise ChildFailed(f"crashed ({_ending(child.returncode)})", _tail(output))
    error, result = pickle.loads(answer)
    if error:
        raise ChildFailed(error)
    return result  # type: ignore[no-any-return]


def _tail(output: bytes | None) -> str:
    return (output or b"")[-_OUTPUT_KEPT:].decode(errors="replace")


def _ending(status: int) -> str:
    try:
        return signal.Signals(-status).name
    except ValueError:
        return f"status {status}"


def _answer() -> None:
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Drivers print to standard output.
    # Ends a hung call even if the parent was killed meanwhile.
    faulthandler.dump_traceback_later(float(sys.argv[1]), exit=True)
    answer: tuple[str | None, object]
    try:
        answer = None, pickle.load(sys.stdin.buffer)()
    except Exception as error:
        answer = str(error) if isinstance(error, HashrigError) else f"{type(error).__name__}: {error}", None
    channel.write(pickle.dumps(answer))
    channel.flush()
    os._exit(0)


if __name__ == "__main__":
    _answer()
