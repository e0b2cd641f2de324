"""How the supervisor starts its child processes, and how long it waits before it starts one again."""

import structlog

from hashrig.process.child import Child

SLOW_START = 15.0
"""The least silence, in seconds, that is allowed to a process that is still importing or compiling."""
SLOWEST_START = 300.0
"""The silence that is allowed to such a process while it is visibly at work."""


async def start_logged(module: str) -> Child:
    """Start a child whose output goes to the debug log. Raises OSError."""

    def log_output(text: str) -> None:
        structlog.get_logger().debug("process output", pid=child.pid, text=" | ".join(text.splitlines()))

    child = await Child.start(module, on_output=log_output)
    child.timeout, child.busy_timeout = SLOW_START, SLOWEST_START
    return child


class Backoff:
    """The pause before a restart. It doubles after each short life, and starts again after a long one."""

    FIRST, LONGEST, WORTHWHILE = 0.25, 60.0, 5.0

    def __init__(self) -> None:
        self._next = self.FIRST

    def after(self, useful_seconds: float) -> float:
        if useful_seconds >= min(self._next, self.WORTHWHILE):
            self._next = self.FIRST
        pause, self._next = self._next, min(self.LONGEST, self._next * 2)
        return pause
