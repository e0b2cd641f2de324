import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.algorithm import Digest
from hashrig.pools import Failed, Share
from tests.plugins.dialect_checks import assert_survives_damage
from tests.pools.dialects.test_fuzz import call, reply
from tests.pools.helpers import PASSWORD, Talk, line
from tests.support import shared_json

TARGET = (2**512 - 1) // 10**10
JOB = {
    "algo": "qpow-poseidon2",
    "job_id": "7-10000000000",
    "mining_hash": "ab" * 32,
    "extranonce": "0004ee45",
    "target": f"{TARGET:0128x}",
    "difficulty": 10**10,
}
LOGIN = {"id": "session", "status": "OK", "extensions": ["keepalive"], "job": JOB}
SESSION = [
    reply(1, LOGIN),
    call("job", {"clean_jobs": True, "job": JOB | {"job_id": "8"}}),
    {"id": 2, "error": {"code": -1, "message": "other"}},
]


def new_talk():
    return Talk("quantus-login", "quantus")


def logged_in(**changes):
    talk = new_talk()
    talk.answer("login", LOGIN | {"job": JOB | changes})
    return talk


def submitted(talk, counter):
    return talk.submit(Share(talk.jobs[-1], 0, 0, counter, Digest(0, bytes(range(64)))))


def test_a_login_a_job_and_a_share():
    talk = logged_in()
    assert talk.request("login")["params"] == {
        "login": "worker",
        "pass": PASSWORD,
        "agent": talk.context.agent,
    }
    (job,) = talk.jobs
    assert (job.target, job.difficulty) == (TARGET >> 256, 1e10)
    assert job.work(0).header.hex().startswith(JOB["mining_hash"] + JOB["extranonce"])
    assert submitted(talk, 0) == {
        "id": "session",
        "job_id": JOB["job_id"],
        "nonce": job.work(0).header[32:].hex(),
        "result": bytes(range(64)).hex(),
    }


def test_the_captured_messages_of_a_pool():
    (captured,) = shared_json("vectors/quantus.json")["jobs"]
    talk = new_talk()
    talk.feed(line(captured["login_result"]) + line(captured["notify"]))
    assert [(job.id, job.difficulty, job.work(0).header[32:36].hex()) for job in talk.jobs] == [
        ("22729-10000000000", 1e10, "0004ee45"),
        ("22768-10000000000", 1e10, "0004f005"),
    ]


@given(st.binary(max_size=24), st.sampled_from([0, 2**24 - 1, 2**48 - 1]) | st.integers(0, 2**48 - 1))
def test_every_nonce_has_64_bytes_and_starts_with_the_extranonce(extranonce, counter):
    nonce = bytes.fromhex(submitted(logged_in(extranonce=extranonce.hex()), counter)["nonce"])
    assert (len(nonce), nonce[: len(extranonce)]) == (64, extranonce)


@pytest.mark.parametrize("extranonce", [None, "", "0004ee45", "00" * 24])
def test_two_rigs_on_one_wallet_differ_and_one_rig_does_not_start_again(extranonce):
    one, other = logged_in(extranonce=extranonce), logged_in(extranonce=extranonce)
    assert submitted(one, 0)["nonce"][:64] != submitted(other, 0)["nonce"][:64]
    one.call("job", {"job": JOB | {"extranonce": extranonce, "job_id": "9", "target": "00" + "ff" * 63}})
    assert one.jobs[0].identity == one.jobs[1].identity


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"mining_hash": "ab" * 31}, "mining_hash has 62 hex digits, not 64"),
        ({"mining_hash": None}, "mining_hash is not hex"),
        ({"target": "ff" * 32}, "the target has 64 hex digits, not 128"),
        ({"target": "00" * 32 + "ff" * 32}, "the target is zero"),
        ({"extranonce": "abc"}, "the extranonce has an odd number of hex digits"),
        ({"extranonce": 0}, "the extranonce is not hex"),
        ({"extranonce": "00" * 25}, "the extranonce has more than 24 bytes"),
        ({"job_id": None}, "the job id is not text"),
    ],
)
def test_a_malformed_job_is_named_and_the_good_ones_around_it_stand(changes, reason):
    talk = logged_in()
    talk.call("job", {"job": JOB | changes})
    (notice,) = talk.notices
    assert reason in notice
    assert submitted(talk, 5)["job_id"] == JOB["job_id"]
    talk.call("job", {"job": JOB | {"job_id": "9"}})
    assert [job.id for job in talk.jobs] == [JOB["job_id"], "9"]


def test_a_malformed_job_in_the_login_does_not_lose_the_login():
    talk = logged_in(mining_hash="")
    talk.call("job", {"job": JOB})
    assert "mining_hash has 0 hex digits" in talk.notices[0]
    assert submitted(talk, 0)["id"] == "session"


@pytest.mark.parametrize("name", [None, "", "quantus", "QPOW-Poseidon2"])
def test_a_job_may_name_the_algorithm_or_not(name):
    assert logged_in(algo=name).jobs


def test_a_job_of_another_algorithm_fails_the_pool():
    talk = logged_in(algo="rx/0")
    assert talk.events[-1] == Failed("job", "the pool's jobs are for 'rx/0', not qpow-poseidon2")
    assert not talk.jobs


def test_damaged_sessions_give_sound_jobs_or_none():
    assert len(assert_survives_damage(new_talk, SESSION)) == 2
