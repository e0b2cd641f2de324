"""Checks that any plugin's dialect of JSON lines must pass."""

import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pools.dialects.test_fuzz import ODD, assert_sound, damaged, places
from tests.pools.helpers import line


def assert_survives_damage(start, messages, check=assert_sound):
    """`start()` gives a `Talk`, and `messages` is a good session. Returns the jobs of that session."""

    def jobs_of(*pieces):
        talk = start()
        for piece in pieces:
            talk.feed(piece)
        check(talk)
        if dataset := talk.context.algorithm.dataset:
            for job in talk.jobs:
                assert dataset.epoch_at(job.height) == job.epoch
                assert dataset.epoch(job.epoch).dataset_bytes
        return talk.jobs

    messages = copy.deepcopy(messages)
    good_jobs = jobs_of(b"".join(map(line, messages)))
    assert good_jobs
    for container, key in list(places(messages)):
        good = container[key]
        for container[key] in [*ODD, None, True, [], {}, [[]], float("inf"), "ff" * 64, good]:
            jobs = jobs_of(b"".join(map(line, messages)))
        assert len(jobs) == len(good_jobs)

    @settings(max_examples=150)
    @given(st.data())
    def check_damaged(data):
        stream = b"".join(map(line, data.draw(damaged(messages))))
        cut, noise = data.draw(st.integers(0, len(stream))), data.draw(st.just(b"") | st.binary(max_size=8))
        jobs_of(stream[:cut], noise + stream[cut:])

    check_damaged()
    return good_jobs
