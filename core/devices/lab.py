"""A child process for trials on a device, so that a driver that crashes or hangs costs one trial only."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from hashrig.errors import HashrigError

SILENCE_LIMIT = 300.0

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class TrialFailed(HashrigError):
    pass


@dataclass(frozen=True)
class Voice:
    """How a trial speaks to the parent."""

    _pipe: Any

    def notice(self, text: str) -> None:
        self._pipe.send(("notice", text))

    def alive(self, *_: object) -> None:
        self._pipe.send(("alive", None))


class Lab:
    """Calls share one child until one of them fails: its driver may be in any state after that."""

    def __init__(self, notice: Callable[[str], None], silence_limit: float = SILENCE_LIMIT) -> None:
        self._notice, self._silence_limit = notice, silence_limit
        self._child: tuple[multiprocessing.process.BaseProcess, Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def call(
        self,
        function: Callable[Concatenate[Voice, _Arguments], _Result],
        /,
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """What a module's function returns in the child. Raises TrialFailed."""
        child, pipe = self._child or self._start()
        try:
            pipe.send((function, arguments, keywords))
            kind, value = self._answer(pipe)
        except (EOFError, OSError):
            child.join(1)
            kind, value = "failed", f"the driver or the plugin crashed (status {child.exitcode})"
        if kind == "failed":
            self._stop()
            raise TrialFailed(value)
        result: _Result = value
        return result

    def _answer(self, pipe: Any) -> tuple[str, Any]:
        while pipe.poll(self._silence_limit):
            kind, value = pipe.recv()
            if kind == "notice":
                self._notice(value)
            elif kind != "alive":
                return kind, value
        return "failed", f"the device did not answer within {self._silence_limit:g} s"

    def _start(self) -> tuple[multiprocessing.process.BaseProcess, Any]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        child = context.Process(target=_serve, args=(theirs,), daemon=True)
        child.start()
        self._child = child, ours
        theirs.close()
        return self._child

    def _stop(self) -> None:
        if self._child:
            (child, pipe), self._child = self._child, None
            child.kill()
            child.join(5)
            pipe.close()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # Drivers print to standard output, where the results go.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        while True:
            function, arguments, keywords = pipe.recv()
            try:
                pipe.send(("result", function(Voice(pipe), *arguments, **keywords)))
            except Exception as error:
                kind = "" if isinstance(error, HashrigError) else f"{type(error).__name__}: "
                pipe.send(("failed", f"{kind}{error}"))
    except (EOFError, OSError):
        os._exit(0)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
