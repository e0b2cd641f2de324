"""Runs a hash function off the event loop: a first compilation or a light cache takes seconds."""

import asyncio
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future

from hashrig.algorithm import Digest, Work

Judge = Callable[[Work, int], Digest]
"""The hash of some work with a nonce."""


class JudgeThread:
    """A daemon thread, since an executor's would hold up the program's exit until a cache was built."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._requests: queue.SimpleQueue[tuple[Work, int, Future[Digest]] | None] = queue.SimpleQueue()
        threading.Thread(target=self._run, name="local pool judge", daemon=True).start()

    async def hash(self, work: Work, nonce: int) -> Digest:
        answer: Future[Digest] = Future()
        self._requests.put((work, nonce, answer))
        return await asyncio.wrap_future(answer)

    def warm_up(self, work: Work) -> None:
        self._requests.put((work, 0, Future()))

    def close(self) -> None:
        self._requests.put(None)

    def _run(self) -> None:
        for work, nonce, answer in iter(self._requests.get, None):
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(self._judge(work, nonce))
                except Exception as error:
                    answer.set_exception(error)
