import asyncio
import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from structlog.testing import capture_logs

from hashrig.pools import Context, Outcome, failover
from hashrig.pools.diagnosis import likely_cause
from hashrig.pools.failover import Failover
from hashrig.pools.retries import RetrySchedule
from hashrig.testing.pool import LocalPool
from tests.pools.helpers import EASY, REGISTRY, algorithm, mine, pool_config, running, share_of, until


def local(name="sha256d", **options):
    return LocalPool(algorithm(name), target=EASY, **options)


def entry(pool, **keys):
    return pool_config(pool.url, pool.algorithm.name, **keys), pool.algorithm


@contextlib.asynccontextmanager
async def mining(pools, key):
    """Finds shares as a device would, for whichever job `key` has. Gives the list of their outcomes."""
    outcomes, open_shares = [], []

    async def submit(share):
        outcomes.append(await pools.submit(share))

    async def search():
        job = shares = None
        while True:
            if (now := pools.job(key)) and (job is None or now.identity != job.identity):
                job, shares = now, mine(now, roll=len(open_shares) % now.rolls)
            if now:
                open_shares.append(asyncio.create_task(submit(next(shares))))
            await asyncio.sleep(0.03)

    task = asyncio.create_task(search())
    try:
        yield outcomes
    finally:
        task.cancel()
        await asyncio.gather(*open_shares)
    assert len(outcomes) == len(open_shares)
    assert all(outcome.reason for outcome in outcomes if outcome.kind != "accepted")


@pytest.mark.parametrize(
    ("dialect", "fault", "reason"),
    [
        ("stratum", "refuse_connections", "closed the connection|connection broke"),
        ("stratum", "refuse_logins", "refused the login"),
        ("stratum", "silent", "no answer within 1 s|silent for 1 s"),
        ("stratum", "ignore_shares", "a share got no answer within 1 s"),
        ("stratum", "reject_shares", "verified shares in a row were rejected.*likely cause"),
        ("getwork", "silent", "no answer to getwork within 1 s"),
        ("getwork", "ignore_shares", "a share could not be delivered"),
    ],
)
async def test_each_fault_moves_to_the_backup_and_recovery_moves_back(dialect, fault, reason):
    with capture_logs() as logs:
        async with (
            local(dialect=dialect) as main,
            local() as backup,
            Failover([entry(main, timeout=1), entry(backup)], REGISTRY) as pools,
        ):
            pools.want("gpu", [0, 1])
            async with mining(pools, "gpu"):
                await until(lambda: main.accepted)
                setattr(main.faults, fault, True)
                if fault.startswith("refuse"):
                    main.drop_connections()
                await until(lambda: re.search(reason, str(logs)))
                served = backup.accepted
                await until(lambda: backup.accepted > served)
                setattr(main.faults, fault, False)
                served = main.accepted
                await until(lambda: main.accepted > served and pools.current("gpu") == 0)
    assert backup.rejected == 0


async def test_with_every_pool_down_devices_idle_and_then_resume():
    async with local() as gone:
        pass
    changed = asyncio.Event()
    with capture_logs() as logs:
        async with Failover([entry(gone, timeout=1)], REGISTRY, changed.set) as pools:
            pools.want("gpu", [0])
            await until(lambda: "every pool is down" in str(logs))
            assert pools.job("gpu") is None
            assert "cannot connect" in pools.clients[0].reason
            async with local(port=gone.port), asyncio.timeout(60):
                while not pools.job("gpu"):
                    changed.clear()
                    await changed.wait()


async def test_a_pool_that_hangs_at_the_start_holds_up_nothing(monkeypatch):
    monkeypatch.setattr(failover, "HEAD_START_SECONDS", 0.1)
    async with local() as main, local() as backup:
        main.faults.silent = True
        async with Failover([entry(main, timeout=3600), entry(backup)], REGISTRY) as pools:
            pools.want("gpu", [0, 1])
            assert (await until(lambda: pools.job("gpu"))).pool == 1


async def test_devices_have_their_own_pools_and_a_switch_loses_no_share(monkeypatch):
    monkeypatch.setattr(failover, "HEAD_START_SECONDS", 60)
    async with (
        local() as first,
        local("ethash") as second,
        local() as spare,
        Failover([entry(first), entry(second), entry(spare)], REGISTRY) as pools,
    ):
        pools.want("a", [0, 1, 2])
        pools.want("b", [1])
        await until(lambda: pools.job("a") and pools.job("b") and pools.current("a") == 0)
        assert (pools.current("b"), spare.connections) == (1, 0)

        pools.want("a, next", [2])
        await until(lambda: pools.job("a, next"))
        in_flight = next(mine(pools.job("a")))
        pools.want("a", [2])
        pools.forget("a, next")
        assert pools.job("a").pool == 2
        assert (await pools.submit(in_flight)).kind == "accepted"
        assert (first.accepted, spare.connections) == (1, 1)

        monkeypatch.setattr(failover, "LINGER_SECONDS", 0)
        await until(lambda: not first.miners)
        assert [client.state for client in pools.clients] == ["idle", "ready", "ready"]
        pools.want("a", [0, 2])
        await until(lambda: pools.current("a") == 0)


async def test_a_new_list_of_pools_keeps_connections_and_shares(monkeypatch):
    async with local() as leaving, local() as staying:
        async with Failover([entry(leaving), entry(staying)], REGISTRY) as pools:
            for index in (0, 1):
                pools.want(index, [index])
            jobs = [await until(lambda index=index: pools.job(index)) for index in (0, 1)]
            pools.update([entry(staying)])
            pools.want("gpu", [0])
            assert (pools.job("gpu").identity, pools.job("gpu").pool) == (jobs[1].identity, 0)
            for job in jobs:
                assert (await pools.submit(next(mine(job)))).kind == "accepted"
            monkeypatch.setattr(failover, "LINGER_SECONDS", 0)
            await until(lambda: not leaving.miners)
            assert (await pools.submit(share_of(jobs[0], 999))).kind == "dropped"
        assert (leaving.accepted, staying.accepted, staying.connections) == (1, 1, 1)


async def test_a_wrong_multiplier_is_named_as_the_likely_cause():
    pool = LocalPool(algorithm("sha256d"), difficulty=1)
    async with pool, running(pool.url, difficulty_multiplier=2**30) as client:
        shares = mine(await until(lambda: client.job))
        await asyncio.gather(*(client.submit(next(shares)) for _ in range(10)))
        assert "likely cause: its difficulty multiplier" in await until(lambda: client.reason)


@pytest.mark.parametrize(
    ("name", "reason", "words"),
    [
        ("groestl", "low difficulty share", ["multiplier is not 256", "myr", "coinbase hash is not sha256"]),
        ("ethash", "invalid share", ["mines etchash rather than ethash"]),
        ("etchash", "no reason given", ["mines ethash rather than etchash"]),
        ("groestl", "unauthorized worker", ["login"]),
    ],
)
def test_likely_causes(name, reason, words):
    cause = likely_cause(Context(pool_config(name=name), algorithm(name)), Outcome("rejected", reason))
    assert all(word in cause for word in words), cause


def test_rare_rejects_fail_at_the_timeout_and_an_accepted_share_forgives():
    retries = RetrySchedule(timeout=90)
    for now, due in ((100, None), (110, None), (120, 190)):
        retries.rejected(now)
        assert retries.rejecting_at == due
    retries.accepted()
    assert retries.rejecting_at is None


def test_back_off_and_probation_grow_to_their_limits():
    retries = RetrySchedule(timeout=90)
    assert [retries.failed("connect", 0, None) for _ in range(9)] == [0.25, 0.5, 1, 2, 4, 8, 16, 30, 30]
    assert retries.failed("connect", 1000, ready_since=0) == 0.25
    assert retries.probation_ends == 0
    ends = []
    for _ in range(7):
        retries.failed("shares", 0, ready_since=0)
        ends.append(retries.probation_ends)
    assert ends == [90, 180, 360, 720, 1440, 1800, 1800]


@given(st.floats(0.01, 86400), st.lists(st.sampled_from(["dns", "connect", "login", "shares"])))
def test_a_retry_is_never_later_than_the_timeout(timeout, stages):
    retries = RetrySchedule(timeout)
    assert all(0 < retries.failed(stage, 0, 0) <= min(timeout, 30) for stage in stages * 100)
