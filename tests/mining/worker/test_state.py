"""A worker's state machine, with no process."""

from functools import reduce

from hashrig.mining.worker.state import TRANSITIONS, Event, State


def after(*events, start=State.IDLE):
    return reduce(lambda state, event: TRANSITIONS[state][event], events, start)


def test_the_way_from_a_first_job_to_mining():
    loading = Event.JOB_CHANGED, Event.KERNEL_MISSING, Event.DRAINED, Event.LOADED
    assert after(*loading, Event.READY) is State.MINING
    assert after(*loading, Event.PROGRAM_MISSING, Event.PROGRAM_MISSING, Event.READY) is State.MINING


def test_a_new_job_is_looked_at_before_it_is_mined_and_interrupts_no_load():
    stays = {State.LOADING, State.EXITING}
    for state in State:
        assert after(Event.JOB_CHANGED, start=state) is (state if state in stays else State.IDLE)


def test_a_load_starts_only_when_the_old_batches_are_over():
    ways = {(old, event) for old in State for event, new in TRANSITIONS[old].items() if new is State.LOADING}
    assert ways == {(State.DRAINING, Event.DRAINED), (State.LOADING, Event.JOB_CHANGED)}


def test_a_worker_can_always_be_told_to_exit_and_then_does_nothing_else():
    assert {after(Event.EXIT, start=state) for state in State} == {State.EXITING}
    assert set(TRANSITIONS[State.EXITING].values()) == {State.EXITING}
