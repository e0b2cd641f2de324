"""The optional requests after a login: hash rates and the suggested difficulty."""

import pytest

from hashrig.pools import client as client_module
from hashrig.pools.failover import Failover
from hashrig.testing.pool import LocalPool
from tests.pools.helpers import (
    HEADER,
    REGISTRY,
    SEED,
    SUBSCRIBED,
    Scripted,
    Talk,
    algorithm,
    listening,
    pool_config,
    running,
    until,
)


@pytest.fixture(autouse=True)
def _frequent_reports(monkeypatch):
    monkeypatch.setattr(client_module, "FIRST_REPORT_SECONDS", 0)
    monkeypatch.setattr(client_module, "REPORT_SECONDS", 0.02)


@pytest.mark.parametrize(
    "dialect", ["ethproxy", "ethstratum0", "ethstratum1", "ethstratum2", "eth-getwork", "kawpow-stratum"]
)
async def test_each_pool_is_told_its_own_rate_unless_that_is_turned_off(dialect):
    mined = algorithm("kawpow" if "kawpow" in dialect else "ethash")
    async with LocalPool(mined, dialect=dialect, judge=lambda *_: None) as pool:
        entries = [
            (
                pool_config(pool.url, mined.name, dialect=dialect, user=user, report_hashrate=user != "c"),
                mined,
            )
            for user in "abc"
        ]
        async with Failover(entries, REGISTRY) as pools:
            pools.kept = {0, 1, 2}
            await until(lambda: all(client.job for client in pools.clients))
            await until(lambda: pools.report_rates([31e6, 5.2, 7]) or len(pool.rates) > 1)
    assert (pool.rates, pool.unknown_methods) == ({"a": 31_000_000, "b": 5}, 0)


@pytest.mark.parametrize(
    ("answer", "reports"), [({"error": [20, "Unknown method"]}, 1), (Scripted.HANG_UP, 2), (None, 2)]
)
async def test_a_pool_that_does_not_take_reports_is_soon_spared_them(answer, reports):
    pool = Scripted({"eth_submitHashrate": answer})
    push = pool.push
    pool.push = lambda *_: push("mining.notify", ["j", HEADER, SEED, "ffff", True, 1])
    async with listening(pool) as port, running(f"127.0.0.1:{port}", "kawpow") as client:
        await until(lambda: client.report_rate(1) or pool.methods.count("eth_submitHashrate") == reports)
        chances = iter(range(100))
        await until(lambda: client.report_rate(1) or (client.job and next(chances) > 60))
    assert pool.methods.count("eth_submitHashrate") == reports


@pytest.mark.parametrize("dialect", ["stratum", "ethstratum1", "kawpow-stratum"])
def test_a_difficulty_is_suggested_once_the_login_is_answered(dialect):
    talk = Talk(dialect, suggest_difficulty=8.0)
    talk.answer("mining.subscribe", SUBSCRIBED)
    assert talk.sent[-1]["method"] == "mining.authorize"
    assert "suggest" not in str(talk.sent)
    talk.answer("mining.authorize", True)
    assert repr(talk.request("mining.suggest_difficulty")["params"]) == "[8]"


async def test_a_pool_that_hangs_up_on_the_suggestion_is_used_without():
    pool = Scripted({"mining.suggest_difficulty": Scripted.HANG_UP})
    async with listening(pool) as port, running(f"127.0.0.1:{port}", suggest_difficulty=8) as client:
        await until(lambda: client.job and client.job.id == "first-3")
    assert pool.methods.count("mining.suggest_difficulty") == 2
