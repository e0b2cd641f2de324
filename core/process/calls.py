"""Calls functions in a child process, so that a driver or a plugin that crashes or hangs costs one call."""

import asyncio
import re
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Mapping
from functools import cache, partial
from typing import Any, ParamSpec, Self, TypeVar, cast

from hashrig.errors import HashrigError
from hashrig.process.channel import Answer, Notice
from hashrig.process.child import Child, Silent
from hashrig.text import printable

SERVER = "hashrig.process.call_server"
SILENCE_LIMIT = 300.0

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class ChildFailed(HashrigError):
    """The function raised an error, or its process crashed or hung."""

    def __init__(self, what: str, output: str = "", raised: str = "") -> None:
        lines = output.strip().splitlines()
        telling = [line for line in lines if re.search(r"(?i)\berror\b", line)][:1] or lines[-1:]
        super().__init__(": ".join([what, *(printable(line, 500) for line in telling)]))
        self.output = output
        self.raised = raised
        """The name of the exception's class: "Silent" after a hang, and empty after a crash."""


async def call(
    child: Child, function: Callable[[], _Result], timeout: float, notice: Callable[[str], None] = print
) -> _Result:
    """Have a child that runs `SERVER` call a picklable function. Each message from it renews the time-out."""
    child.timeout = timeout
    child.send(function)
    try:
        async for message in child.messages():
            match message:
                case Notice(text):
                    notice(text)
                case Answer(value, ""):
                    return cast(_Result, value)
                case Answer(raised, error):
                    raise ChildFailed(error, raised=str(raised))
    except Silent:
        raise ChildFailed(f"did not answer within {timeout:g} s", child.output, Silent.__name__) from None
    await child.end()
    status = child.status or 0
    ending = next((number.name for number in signal.Signals if number == -status), f"status {status}")
    raise ChildFailed(f"crashed ({ending})", child.output)


async def call_once(
    function: Callable[[], _Result], timeout: float, env: Mapping[str, str] | None = None
) -> _Result:
    """Call a picklable function in a process of its own. Raises ChildFailed."""
    async with await Child.start(SERVER, env) as child:
        return await call(child, function, timeout)


def in_child(
    function: Callable[[], _Result], timeout: float, env: Mapping[str, str] | None = None
) -> _Result:
    """The blocking form of `call_once`."""
    return blocking(call_once(function, timeout, env))


def blocking(coroutine: Coroutine[Any, Any, _Result]) -> _Result:
    """Run a coroutine that uses children, from code that has no event loop."""
    return asyncio.run_coroutine_threadsafe(coroutine, _background_loop()).result()


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    """Its thread never ends, because Linux kills a child when the thread that started it does."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="children", daemon=True).start()
    return loop


class TrialProcess:
    """Makes blocking calls in one child. After a failure it starts another, with a fresh driver."""

    def __init__(self, notice: Callable[[str], None], timeout: float = SILENCE_LIMIT) -> None:
        self._notice, self._timeout = notice, timeout
        self._child: Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if child := self._child:
            self._child = None
            blocking(child.end())

    def call(
        self,
        function: Callable[_Arguments, _Result],
        /,
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Raises ChildFailed. What the child prints goes to standard error."""
        self._child = self._child or blocking(Child.start(SERVER, on_output=sys.stderr.write))
        try:
            bound = partial(function, *arguments, **keywords)
            return blocking(call(self._child, bound, self._timeout, self._notice))
        except ChildFailed as failure:
            self.__exit__()
            if failure.raised in ("", Silent.__name__):
                raise ChildFailed(f"the driver or the plugin {failure}") from None
            raise
