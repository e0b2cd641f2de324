"""The states of a worker process, and the events that move it from one to the next."""

from enum import Enum, auto


class State(Enum):
    IDLE = auto()
    """It has no job, or has not yet looked at a new one. Batches that are in flight go on to their end."""
    DRAINING = auto()
    """The job needs another kernel, whose load waits for the old kernel's batches."""
    LOADING = auto()
    """A thread loads and tests a kernel. A load is never interrupted."""
    COMPILING = auto()
    """The kernel is loaded, and a thread compiles the program of the job's period."""
    MINING = auto()
    EXITING = auto()


class Event(Enum):
    JOB_CHANGED = auto()
    """The supervisor has sent a job, or has taken the job away."""
    KERNEL_MISSING = auto()
    PROGRAM_MISSING = auto()
    READY = auto()
    DRAINED = auto()
    LOADED = auto()
    EXIT = auto()


_INTERRUPTIBLE = {Event.JOB_CHANGED: State.IDLE, Event.EXIT: State.EXITING}
_PROGRAM = {Event.PROGRAM_MISSING: State.COMPILING, Event.READY: State.MINING}
TRANSITIONS: dict[State, dict[Event, State]] = {
    State.IDLE: {Event.KERNEL_MISSING: State.DRAINING, **_PROGRAM, **_INTERRUPTIBLE},
    State.DRAINING: {Event.DRAINED: State.LOADING, **_INTERRUPTIBLE},
    State.LOADING: {Event.LOADED: State.IDLE, Event.JOB_CHANGED: State.LOADING, Event.EXIT: State.EXITING},
    State.COMPILING: {**_PROGRAM, **_INTERRUPTIBLE},
    State.MINING: _INTERRUPTIBLE,
    State.EXITING: {Event.JOB_CHANGED: State.EXITING, Event.EXIT: State.EXITING},
}
