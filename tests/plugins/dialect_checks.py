"""Checks that any Stratum-like dialect of a dataset coin must pass."""

import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pools.dialects.test_fuzz import ODD, assert_sound, damaged, places
from tests.pools.helpers import line


def assert_survives_damage(start, messages):
    """`start()` gives a `Talk`, and `messages` is a good session with a job."""

    def check(exchange):
        talk = start()
        talk.feed(b"".join(map(line, exchange)))
        assert_sound(talk)
        for job in talk.jobs:
            assert talk.context.algorithm.dataset.epoch_at(job.height) == job.epoch
            assert talk.context.algorithm.dataset.epoch(job.epoch).dataset_bytes
        return talk

    messages = copy.deepcopy(messages)
    for container, key in list(places(messages)):
        good = container[key]
        for container[key] in [*ODD, None, True, [], {}, float("inf"), good]:
            talk = check(messages)
        assert talk.jobs

    @settings(max_examples=60)
    @given(st.data())
    def check_damaged(data):
        check(data.draw(damaged(messages)))

    check_damaged()
