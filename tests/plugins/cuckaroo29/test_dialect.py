"""Each side of Tari's dialect, against messages written out by hand."""

import itertools
from dataclasses import replace

import pytest

from hashrig.algorithm import Digest, Work
from hashrig.pools import Failed, Share
from hashrig.testing.pool import LocalPool
from hashrig_plugins.cuckaroo29.proof import SOLUTION
from tests.plugins.dialect_checks import assert_survives_damage
from tests.pools.dialects.test_fuzz import assert_can_be_mined, call, reply
from tests.pools.helpers import HEADER, PASSWORD, Talk, algorithm
from tests.testing.pool.wire import connect

JOB = {
    "job_id": "7",
    "blob": HEADER,
    "target": "cccccccccccccc0c",
    "height": 9,
    "algo": "cuckaroo",
    "xn": "a1b2",
}
SESSION = [reply(1, {"id": "s", "status": "OK", "job": JOB}), call("job", JOB), call("job", {"job": JOB})]
PROOF = Digest(0xABC, SOLUTION.pack(*range(42)))


def start():
    return Talk("tari-c29", "cuckaroo29")


def logged_in(**job):
    talk = start()
    talk.answer("login", {"id": "s", "status": "OK", **job})
    return talk


def test_a_job_and_its_share():
    talk = logged_in(job=JOB)
    (job,) = talk.jobs
    assert job.work(0) == Work(bytes.fromhex(HEADER), 0, 9)
    assert (job.difficulty, job.target, job.nonces) == (20, (2**256 - 1) // 20, (0xA1B2 << 48, 2**48))
    assert talk.context.format.hashes_per_share(job.target) == pytest.approx(840)
    assert talk.submit(Share(job, 0, 0, job.nonces.start + 5, PROOF)) == {
        "id": "s",
        "job_id": "7",
        "nonce": "a1b2000000000005",
        "pow": list(range(42)),
        "result": "abc".zfill(64),
    }


def test_a_later_job_keeps_the_prefix_and_the_target():
    talk = logged_in(job=JOB)
    talk.call("job", {"job": {"job_id": 8, "blob": "cd" * 32, "algo": "C29"}})
    talk.call("job", JOB | {"blob": "", "xn": "ff", "target": "ff" * 8})
    talk.call("job", {"job_id": 9, "blob": "ef" * 32})
    assert [(job.nonces, job.target) for job in talk.jobs] == [(talk.jobs[0].nonces, talk.jobs[0].target)] * 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"blob": "ab" * 76}, "the blob has 152 hex digits, not 64"),
        ({"target": None}, "the target is not hex"),
        ({"target": "00" * 8}, "the target is zero"),
        ({"target": "ffffff0f"}, "the target has 8 hex digits, not 16"),
        ({"xn": "ab" * 8}, "the extranonce has more than"),
        ({"height": -1}, "the height"),
        ({"job_id": None}, "the job id"),
    ],
)
def test_a_malformed_job_is_named_and_not_mined(change, cause):
    talk = logged_in()
    talk.call("job", JOB | change)
    assert not talk.jobs
    assert cause in talk.notices[0]


def test_a_job_of_taris_other_algorithms_fails_the_pool():
    (event,) = logged_in().call("job", JOB | {"algo": "sha3x"})
    assert event == Failed("job", "the pool's job is for sha3x, not cuckaroo29")


def assert_sound(talk):
    for job in talk.jobs:
        assert_can_be_mined(job, talk.context.format)
        assert talk.submit(Share(job, 0, 0, job.nonces.start, PROOF))["pow"] == list(range(42))
    assert all(text.isprintable() and PASSWORD[:6] not in text for text in talk.notices)


def test_damaged_sessions_give_sound_jobs_or_none():
    assert_survives_damage(start, SESSION, assert_sound)


async def test_the_local_pool_verifies_each_proof():
    small = algorithm("cuckaroo29")
    async with LocalPool(small, difficulty=2) as pool, connect(pool) as wire:
        session = (await wire.call("login", {"login": "ann", "pass": "x"}))["result"]
        job = session["job"]
        assert job["target"] == "ffffffffffffff7f"
        work = Work(bytes.fromhex(job["blob"]))

        def proofs(meets):
            for nonce in itertools.count(int(job["xn"], 16) << 48):
                for cycle in small.solutions(work, nonce, None):
                    value = small.checker(replace(work, solution=cycle), nonce, None).value
                    if (value < 2**255) == meets:
                        yield {
                            "nonce": f"{nonce:x}".zfill(16),
                            "pow": [*SOLUTION.unpack(cycle)],
                            "result": f"{value:064x}",
                        }

        async def refusal(share):
            error = (await wire.call("submit", {"id": session["id"], "job_id": job["job_id"], **share}))[
                "error"
            ]
            return error and error["message"]

        good = next(proofs(meets=True))
        assert await refusal(good) is None
        assert "Duplicate" in await refusal(good)
        assert "Low difficulty" in await refusal(next(proofs(meets=False)))
        assert "Invalid proof" in await refusal(good | {"pow": list(range(42))})
        assert "Invalid proof" in await refusal(good | {"pow": good["pow"][1:]})
        assert "list of edge numbers" in await refusal(good | {"pow": ["1"] * 42})
        assert "must start with" in await refusal(good | {"nonce": "f" * 16})
        assert "Invalid proof" in await refusal(good | {"pow": []})
