from hypothesis import given
from hypothesis import strategies as st

from hashrig.mining.space import VERSION_BLOCK, Cursor, Space, SpanAllocator

spaces = st.builds(
    Space,
    key=st.just("job"),
    first_nonce=st.integers(0, 2**63),
    nonces=st.integers(1, 40),
    rolls=st.integers(1, 4),
    versions=st.sampled_from([1, 2, 16, 64]),
)


def drain(cursor, batch):
    while cursor.left:
        nonces = cursor.take(batch)
        assert 0 < nonces.count <= batch
        yield from ((nonces.roll, nonces.first_version, nonces.first_nonce + i) for i in range(nonces.count))


@given(spaces, st.integers(1, 4), st.integers(1, 100), st.integers(1, 50))
def test_devices_together_search_everything_once(space, devices, wanted, batch):
    allocator, searched = SpanAllocator(), []
    while (span := allocator.take(space, wanted, devices)).count:
        cursor = Cursor(space)
        cursor.add(span)
        searched += drain(cursor, batch)
    assert sorted(searched) == [
        (roll, version, space.first_nonce + nonce)
        for roll in range(space.rolls)
        for version in range(0, space.versions, VERSION_BLOCK)
        for nonce in range(space.nonces)
    ]


def test_a_job_that_comes_back_goes_on_where_it_was():
    allocator, job = SpanAllocator(), Space("a", 0, 2**32, 2**256, 1)
    first = allocator.take(job, 2**32, 1)
    for other in range(1000):
        allocator.take(Space(other, 0, 2**32, 1, 1), 5, 1)
    assert (first.start, allocator.take(job, 2**32, 1).start) == (0, 2**32)


def test_one_device_leaves_a_small_space_to_the_others_too():
    allocator, job = SpanAllocator(), Space("a", 0, 2**32, 1, 1)
    assert all(allocator.take(job, 2**40, 8).count > 2**26 for _ in range(8))


def test_rigs_that_are_given_the_same_header_start_far_apart():
    starts = sorted(SpanAllocator().take(Space("a", 0, 2**64, 1, 1), 2**32, 1).start for _ in range(3))
    assert min(starts[1] - starts[0], starts[2] - starts[1]) > 2**32
