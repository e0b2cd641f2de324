"""Small helpers for asyncio."""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

_Result = TypeVar("_Result")


async def cancel(tasks: Iterable[asyncio.Future[Any]]) -> None:
    """Cancel the tasks, and wait until they have ended."""
    doomed = list(tasks)
    for task in doomed:
        task.cancel()
    await asyncio.gather(*doomed, return_exceptions=True)


async def is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def sleep_unless(event: asyncio.Event, seconds: float) -> None:
    """Sleep, but no longer than until the event is set. It is clear afterwards."""
    await is_set_within(event, seconds)
    event.clear()


async def race(*coroutines: Awaitable[_Result]) -> _Result:
    """The result or exception of the first to end, by order if several do. The others are cancelled."""
    tasks = [asyncio.ensure_future(coroutine) for coroutine in coroutines]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        await cancel(tasks)


def in_thread(function: Callable[[], _Result]) -> Future[_Result]:
    """Run a function in a thread of its own, which never holds up the process's exit."""
    future: Future[_Result] = Future()
    future.set_running_or_notify_cancel()

    def run(outcome: Future[_Result]) -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)
            # The error refers to this frame. A cycle would keep alive all that the function held.
            del outcome

    threading.Thread(target=run, args=(future,), daemon=True).start()
    return future


async def in_thread_within(function: Callable[[], _Result], seconds: float) -> _Result:
    """Wait only so long for a call that a dead disk may never end, and then raise TimeoutError."""
    thread = asyncio.wrap_future(in_thread(function))
    try:
        if not (await asyncio.wait([thread], timeout=seconds))[0]:
            raise TimeoutError(f"the disk did not answer within {seconds:g} s")
        return thread.result()
    finally:
        thread.cancel()


class Background(set[asyncio.Task[None]]):
    """The tasks that are still running, of those that were started through it."""

    def start(self, coroutine: Coroutine[Any, Any, None]) -> None:
        self.add(task := asyncio.create_task(coroutine))
        task.add_done_callback(self.discard)

    async def close(self, seconds: float = 0.0) -> None:
        """Give them this long to end, and cancel the rest."""
        if self and seconds:
            await asyncio.wait(self, timeout=seconds)
        await cancel(self)
