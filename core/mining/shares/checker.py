"""The supervisor's side of the checker process: a queue that survives the checker's death."""

import asyncio
import time
from collections import Counter, deque
from dataclasses import dataclass
from typing import cast

import structlog

from hashrig.algorithm.work import Digest
from hashrig.errors import HashrigError
from hashrig.mining.caches import Caches
from hashrig.mining.children import SLOW_START, SLOWEST_START, Backoff, start_logged
from hashrig.mining.messages import CacheBytes, CheckEvidence, Hash, Loading, NeedCache
from hashrig.process.channel import Answer
from hashrig.process.child import Child, Silent

log = structlog.get_logger()

_RETRIES_AFTER_A_CRASH = 2
_MOST_OPEN = 4
"""Hashes that the checker is given at once. Of the others the newest goes next: under a lasting backlog the
oldest are stale, and a pool that got no share would never raise its difficulty."""


class CheckFailed(HashrigError):
    """The host could not compute the answer, which says nothing about the device."""


@dataclass
class _Question:
    message: Hash | CheckEvidence
    answer: asyncio.Future[Answer]
    crashes: int = 0


def _value(answer: Answer) -> object:
    if answer.error:
        raise CheckFailed(answer.error)
    return answer.value


class Checker:
    def __init__(self, caches: Caches, timeout: float) -> None:
        self.timeout = timeout
        self.restarts = 0
        self._caches = caches
        self._child: Child | None = None
        self._open: deque[_Question] = deque()
        self._waiting: list[_Question] = []
        self._given: Counter[NeedCache] = Counter()

    async def hash(self, question: Hash) -> Digest:
        return cast(Digest, await self._ask(question))

    async def faults(self, question: CheckEvidence) -> list[str]:
        return cast(list[str], await self._ask(question))

    async def _ask(self, message: Hash | CheckEvidence) -> object:
        for _ in range(6):
            given_before = self._given.copy()
            question = _Question(message, asyncio.get_running_loop().create_future())
            if isinstance(message, Hash) and len(self._open) >= _MOST_OPEN:
                self._waiting.append(question)
            else:
                self._send(question)
            value = _value(await question.answer)
            if not isinstance(need := value, NeedCache):
                return value
            # Many questions may have missed the same cache. One copy serves them all.
            if self._given[need] == given_before[need]:
                data = cast(bytes | None, _value(await self._caches.provide(need)))
                if self._child and self._given[need] == given_before[need]:
                    self._given[need] += 1
                    if data:
                        self._child.send(CacheBytes(need, data))
        raise CheckFailed("the checker keeps losing its light cache")

    def _send(self, question: _Question) -> None:
        self._open.append(question)
        if self._child:
            self._child.send(question.message)

    async def run(self) -> None:
        """Keep a checker running until cancelled. A new one is asked whatever the last left unanswered."""
        backoff = Backoff()
        while True:
            started = time.monotonic()
            try:
                reason = await self._serve(await start_logged("hashrig.mining.shares.checker_process"))
            except OSError as error:
                reason = f"it could not be started: {error}"
            pause = backoff.after(time.monotonic() - started)
            self.restarts += 1
            log.warning("replacing the checker", reason=reason, pause=pause)
            await asyncio.sleep(pause)

    async def _serve(self, child: Child) -> str:
        log.info("checker started", pid=child.pid)
        self._child, reason = child, ""
        try:
            for question in self._open:
                child.send(question.message)
            child.timeout = max(self.timeout, SLOW_START)
            async for message in child.messages():
                if isinstance(message, Answer):
                    self._settle(message)
                    child.timeout, child.busy_timeout = self.timeout, 0.0
                elif isinstance(message, Loading):
                    child.timeout, child.busy_timeout = max(self.timeout, SLOW_START), SLOWEST_START
        except Silent as silence:
            reason = str(silence)
        finally:
            self._child = None
            ending = await child.end()
        if child.crashed and self._open:
            self._open[0].crashes += 1
            if self._open[0].crashes > _RETRIES_AFTER_A_CRASH:
                self._settle(Answer(None, f"the checker crashes on it ({ending})"))
        return reason or f"it ended ({ending})"

    def _settle(self, answer: Answer) -> None:
        future = self._open.popleft().answer
        if not future.done():
            future.set_result(answer)
        if self._waiting and len(self._open) < _MOST_OPEN:
            self._send(self._waiting.pop())
