"""Runs hash functions off the event loop: a first compilation or a light cache takes seconds."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future

from hashrig.algorithm import Digest

Judge = Callable[..., Digest]
"""It gives the hash of `(work, nonce)`, or of `(work, nonce, proof)` for a share with a proof."""


class HashThread:
    """The thread is a daemon, since an executor's would hold up the exit until a cache was built."""

    def __init__(self) -> None:
        self._requests: queue.SimpleQueue[tuple[Callable[[], Digest], Future[Digest]] | None]
        self._requests = queue.SimpleQueue()
        threading.Thread(target=self._run, name="local pool hashing", daemon=True).start()

    def submit(self, function: Callable[[], Digest]) -> Future[Digest]:
        answer: Future[Digest] = Future()
        self._requests.put((function, answer))
        return answer

    def close(self) -> None:
        self._requests.put(None)

    def _run(self) -> None:
        for function, answer in iter(self._requests.get, None):
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(function())
                except Exception as error:
                    answer.set_exception(error)
