"""What a plugin's dialect and its pool side can do with the exported bases alone."""

import asyncio
import contextlib
from dataclasses import replace
from itertools import islice

import pytest

from hashrig.algorithm import INVALID, Digest
from hashrig.errors import HashrigError
from hashrig.pools import Context, Failed, LoggedIn
from hashrig.pools.check import PoolCheck
from hashrig.pools.client import PoolClient
from hashrig.testing.pool import LocalPool
from tests.pools.helpers import Talk, algorithm, line, notify, pool_config, until
from tests.pools.proofcoin import COIN, DIALECT, Conversation, Session, digest_of, proofs

JOB = {"job_id": 7, "blob": "ab" * 32, "target": "0f" + "f" * 126, "version": 3}


def local(side=DIALECT.pool_side, **options):
    return LocalPool(COIN, dialect=replace(DIALECT, pool_side=side), **options)


@contextlib.asynccontextmanager
async def client_of(pool):
    client = PoolClient(pool_config(pool.url), COIN, {"proof": DIALECT})
    client.start()
    try:
        yield client
    finally:
        await client.close()


def login_talk():
    talk = Talk()
    talk.conversation, talk.sent = Conversation(talk.context), []
    talk.conversation.start()
    talk.feed(b"")
    return talk


async def test_large_proofs_without_a_nonce_are_judged_against_a_wide_target():
    async with local(share_rate=0.001) as pool, client_of(pool) as client:
        job = await until(lambda: client.job)
        assert job.target == 2**255
        good = list(islice(proofs(job), 12))
        forged = replace(good[0], digest=digest_of(good[0].digest.extra[:-1]))
        bomb = replace(good[0], digest=digest_of(bytes(1 << 20)))
        again = replace(good[0], nonce=1)
        shares = [*good, next(proofs(job, good=False)), forged, bomb, again]
        outcomes = await asyncio.gather(*map(client.submit, shares))
    causes = [outcome.cause for outcome in outcomes]
    assert causes == ["none"] * 12 + ["low_difficulty", "other", "other", "duplicate"]
    refused = dict.fromkeys(("low-difficulty", "invalid-proof", "malformed", "duplicate"), 1)
    assert pool.counts == {"accepted": 12, **refused}


async def test_a_solution_goes_to_the_checker():
    class Solving(Session):
        async def read_share(self, job, params):
            await self.check_share(job, job.content, solution=solutions.pop())

    solutions = [b"no cycle", b"cycle"]
    pool = local(Solving, judge=lambda work, _: Digest(0) if work.solution == b"cycle" else INVALID)
    async with pool, client_of(pool) as client:
        for share in islice(proofs(await until(lambda: client.job)), 2):
            await client.submit(share)
    assert pool.counts == {"accepted": 1, "invalid-proof": 1}


async def test_a_judge_replaces_the_pool_sides_verifier():
    def judge(work, nonce, proof):
        raise ValueError(f"{len(proof)} bytes are too many")

    async with local(judge=judge) as pool, client_of(pool) as client:
        outcome = await client.submit(next(proofs(await until(lambda: client.job))))
    assert "140048 bytes are too many" in outcome.reason


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"version": 4}, "the chain has forked to version 4"),
        (
            {"blob": "ab" * 31},
            "the dialect proof made a job whose header has 39 bytes, but proofcoin hashes 40",
        ),
    ],
)
async def test_a_job_that_cannot_be_mined_fails_its_pool_with_the_reason(changes, reason):
    changed = {}

    class Changing(Session):
        def job_members(self, job):
            return super().job_members(job) | changed

    async with local(Changing) as pool, client_of(pool) as client:
        await until(lambda: client.job)
        changed.update(changes)
        pool.new_job()
        await until(lambda: client.reason)
        assert (client.state, client.job, client.reason) == ("down", None, reason)
        steps = (await PoolCheck(Context(pool_config(pool.url), COIN), {"proof": DIALECT}).run()).steps
    assert {name: step.detail for name, step in steps.items() if step.result == "fail"} == {"job": reason}
    assert steps["login"].result == "pass"


def test_the_login_style_takes_each_form_of_job_and_verdict():
    talk = login_talk()
    assert talk.answer("login", {"id": "s", "status": "OK", "job": None}) == [LoggedIn()]
    for params in (JOB, {"job": JOB}, {"job": JOB, "clean_jobs": False}, {"job": 5}):
        talk.call("job", params)
    assert [job.clean for job in talk.jobs] == [True, True, False]
    assert talk.notices == ["ignored a bad job: the job is not an object"]
    for result in ({"status": "OK"}, True, [True], {"status": "OK-STALE"}, [False, "Duplicate"]):
        sent = talk.submit(next(proofs(talk.jobs[0])))
        talk.answer("submit", result)
    assert (sent["id"], sent["job_id"]) == ("s", 7)
    assert [outcome.cause for outcome in talk.outcomes] == ["none"] * 3 + ["stale", "duplicate"]


def test_the_login_style_names_a_refusal():
    events = login_talk().answer("login", error={"code": -1, "msg": "bad wallet"})
    assert events == [Failed("login", "the pool refused the login: bad wallet (code -1)")]


def test_two_rigs_differ_where_the_pool_gives_no_extranonce_and_one_rig_does_not():
    logins, stratums = [login_talk(), login_talk()], [Talk().log_in([[], "", 8]) for _ in range(2)]
    for talks, message in (
        (logins, {"method": "job", "params": JOB}),
        (stratums, {"method": "mining.notify", "params": notify()}),
    ):
        for talk in talks:
            talk.feed(line(message) * 2)
        (first, again), (other, _) = (talk.jobs for talk in talks)
        assert first.identity == again.identity
        assert first.work(0) != other.work(0)


async def test_the_height_rises_by_itself_across_an_epoch():
    async with LocalPool(
        algorithm("kawpow"), height=7498, block_interval=0.05, judge=lambda *_: None
    ) as pool:
        assert pool.epoch == 0
        await until(lambda: pool.epoch == 1)


@pytest.mark.parametrize(
    ("side", "message"),
    [(None, "has a pool side"), ("no.such:Class", "failed to load"), (lambda: None, "not a subclass")],
)
def test_a_missing_or_broken_pool_side_is_named(side, message):
    with pytest.raises(HashrigError, match=message):
        local(side)
