"""Runs the operator's commands when a card switches, is parked or is stuck. Mining never waits for one."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import structlog

from hashrig.config.sections.hooks import HooksConfig
from hashrig.mining.snapshot import DeviceStatus, Snapshot
from hashrig.tasks import Background, in_thread

_MOST_WAITING = 10
_OUTPUT_KEPT = 300
_TIME_TO_DIE = 1.0

_Facts = dict[str, object]

log = structlog.get_logger()


class Hooks:
    """One card's commands for one event run in order. Others run beside them."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        """`clean` takes secrets and control characters out of a text."""
        self._clean = clean
        self._last: dict[str, DeviceStatus] = {}
        self._last_mining: dict[str, DeviceStatus] = {}
        self._waiting: dict[tuple[str, str], deque[tuple[_Command, float]]] = defaultdict(
            partial(deque, maxlen=_MOST_WAITING)
        )
        self._busy: set[tuple[str, str]] = set()
        self._running = Background()

    def watch(self, snapshot: Snapshot, config: HooksConfig | None) -> None:
        for card in snapshot.devices:
            for event, facts in self._events(card):
                if config and (words := getattr(config, event)):
                    facts |= {"EVENT": event, "RIG": snapshot.rig, **_facts_of(card)}
                    variables = {f"HASHRIG_{name}": self._clean(str(value)) for name, value in facts.items()}
                    self._waiting[event, card.id].append((_Command(words, variables), config.timeout))
                    if (event, card.id) not in self._busy:
                        self._busy.add((event, card.id))
                        self._running.start(self._run_waiting(event, card.id))

    async def close(self) -> None:
        await self._running.close()

    def _events(self, card: DeviceStatus) -> Iterator[tuple[str, _Facts]]:
        last, self._last[card.id] = self._last.get(card.id), card
        if card.state == "mining":
            old, self._last_mining[card.id] = self._last_mining.get(card.id, card), card
            if (old.pool, old.algorithm) != (card.pool, card.algorithm):
                yield "switch", {"PREVIOUS_POOL": old.pool, "PREVIOUS_ALGORITHM": old.algorithm}
        if card.state == "parked" and not (last and last.state == "parked"):
            yield "parked", {"REASON": card.detail}
        if card.stuck_pid and not (last and last.stuck_pid):
            yield "stuck", {"PID": card.stuck_pid}

    async def _run_waiting(self, event: str, device: str) -> None:
        while waiting := self._waiting[event, device]:
            command, timeout = waiting.popleft()
            try:
                fault = await asyncio.wrap_future(in_thread(partial(command.run, timeout)))
            finally:
                command.kill()
            if fault:
                log.warning("a hook failed", hook=event, device=device, reason=self._clean(fault))
            else:
                log.info("hook ran", hook=event, device=device)
        self._busy.discard((event, device))


def _facts_of(card: DeviceStatus) -> _Facts:
    return {
        "DEVICE": card.id,
        "DEVICE_INDEX": card.index,
        "DEVICE_NAME": card.name,
        "PCI": card.options.device.pci or "",
        "POOL": card.pool or "",
        "ALGORITHM": card.algorithm or "",
    }


class _Command:
    def __init__(self, words: Sequence[str], variables: dict[str, str]) -> None:
        self._words, self._variables = words, variables
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, timeout: float) -> str | None:
        """Returns what went wrong. Output goes to a file, since a daemon would hold a pipe open."""
        try:
            with tempfile.TemporaryFile() as output:
                self._process = subprocess.Popen(
                    self._words,
                    env=os.environ | self._variables,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
                status = self._process.wait(timeout)
                output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_KEPT))
                last_words = " ".join(output.read(_OUTPUT_KEPT).decode(errors="replace").split())
        except subprocess.TimeoutExpired:
            self.kill()
            with contextlib.suppress(subprocess.TimeoutExpired):
                assert self._process
                self._process.wait(_TIME_TO_DIE)
            return f"it was killed after {timeout:g} s"
        except (OSError, ValueError) as error:
            return f"it could not be started: {error}"
        return f"exit status {status}: {last_words}".removesuffix(": ") if status else None

    def kill(self) -> None:
        """End it, with whatever it has started, unless it has ended by itself."""
        if self._process and self._process.returncode is None:
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
