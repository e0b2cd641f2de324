"""Pool programs that count a share's difficulty in another unit."""

import pytest

from tests.pools.helpers import SUBSCRIBED, Talk, notify, share_of

D1 = 0xFFFF << 208
SESSION = "0HN7K2Q9V4C1A"
MININGCORE = [[["mining.set_difficulty", SESSION], ["mining.notify", SESSION]], "60000001", 4]
LOW = {"error": {"code": 23, "message": "low difficulty share (0.1)"}}


def with_job(name="groestl", subscribed=MININGCORE, coinb2="02", **keys):
    talk = Talk(name=name, **keys).log_in(subscribed)
    for job in "12":
        talk.call("mining.notify", notify(job, coinb2=coinb2))
    return talk


def verdicts(talk, count, **members):
    for _ in range(count):
        talk.submit(share_of(talk.jobs[-1]))
        talk.answer("mining.submit", **members)


@pytest.mark.parametrize("signs", [{}, {"subscribed": SUBSCRIBED, "coinb2": b"\nMiningcore".hex()}])
def test_miningcore_gets_its_groestl_multiplier(signs):
    talk = with_job(**signs)
    assert {job.target for job in talk.jobs} == {D1 * 4096}
    assert talk.notices == ["the pool runs miningcore, so the difficulty multiplier is 4096, not 256"]


@pytest.mark.parametrize(
    ("keys", "multiplier", "told"),
    [
        ({"name": "myr-groestl"}, 1, "depends on the coin (1, 256, 4096)"),
        ({"subscribed": SUBSCRIBED}, 256, "it can be 4096 at miningcore"),
    ],
)
def test_the_operator_is_told_once_where_it_cannot_be_known(keys, multiplier, told):
    talk = with_job(**keys)
    (notice,) = talk.notices
    assert (talk.jobs[0].target, told in notice, "difficulty_multiplier" in notice) == (
        D1 * multiplier,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("keys", "multiplier"), [({"difficulty_multiplier": 256}, 256), ({"name": "scrypt"}, 65536)]
)
def test_the_config_and_other_algorithms_are_left_alone(keys, multiplier):
    talk = with_job(**keys)
    verdicts(talk, 8, **LOW)
    assert (talk.jobs[-1].target, talk.notices) == (D1 * multiplier, [])


@pytest.mark.parametrize(("accepted", "multiplier"), [(0, 256), (4, 4096)])
def test_rejects_undo_the_choice_unless_accepted_shares_have_proved_it(accepted, multiplier):
    talk = with_job()
    verdicts(talk, accepted, result=True)
    verdicts(talk, 6, **LOW)
    assert talk.jobs[-1].target == D1 * multiplier
    talk.call("mining.notify", notify("3"))
    assert talk.jobs[-1].target == D1 * multiplier
