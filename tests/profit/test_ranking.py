"""The ranking's sums and dataset sizes, and `hashrig profit rank` on the CPU."""

import asyncio
import json
import os
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hashrig.cli.commands.profit.rank import options
from hashrig.config import DeviceSettings, config_from_values
from hashrig.errors import HashrigError
from hashrig.profit import Quote, ranking
from hashrig.profit.history.rates import Rate, Rates
from hashrig.testing.pool import LocalPool
from tests.devices.trials.conftest import CARD
from tests.mining.rig import TWO_DEVICES, Rig, entry
from tests.profit.helpers import REGISTRY, make_config, make_market
from tests.support import hashrig

TODAY = datetime(2026, 12, 29, tzinfo=UTC).timestamp()
POOL = {"algorithm": "sha256d"}


def screened(*quotes, now=TODAY, **profit):
    market = make_market(POOL, feeds="yiimp", **profit)
    market.observe("yiimp", quotes, 0)
    return market, [ranking.screen(market.config, coin, CARD, now) for coin in market.coin_prices(0)]


@pytest.mark.parametrize(
    ("quote", "gibibytes", "basis"),
    [
        (Quote("autolykos", 1, "ERG"), 7.47, "estimated from the date"),
        (Quote("octopus", 1, "CFX"), 8.93, "estimated from the date"),
        (Quote("firopow", 1, "FIRO"), 6.67, "estimated from the date"),
        (Quote("meowpow", 1, "MEWC"), 10.38, "estimated from the date"),
        (Quote("kawpow", 1, "XNA"), 3.05, "estimated from the date"),
        (Quote("kawpow", 1), 5.97, "estimated from the date, as for RVN"),
        (Quote("kawpow", 1, "QUAI", height=11_000_000), 5.97, "estimated from the date"),
        (Quote("kawpow", 1, "NEW", height=7500), 1.02, "at the feed's height of 7,500"),
    ],
)
def test_a_dataset_has_todays_size_and_is_left_out_if_that_does_not_fit(quote, gibibytes, basis):
    _, (coin,) = screened(quote)
    assert (coin.dataset.size / 2**30, str(coin.dataset)) == (pytest.approx(gibibytes, abs=0.02), basis)
    assert ("does not fit" in coin.left_out) == (gibibytes > 8)


def test_every_dataset_has_a_chain_and_neither_a_wrong_clock_nor_a_wrong_height_is_a_crash():
    assert [name for name, each in REGISTRY.algorithms.items() if each.dataset and not each.chains] == []
    _, (early, absurd) = screened(Quote("etchash", 1), Quote("kawpow", 1, height=10**15), now=0)
    assert early.dataset.height == 24_984_988
    assert absurd.left_out.startswith("its height cannot be mined")


def test_coins_are_ranked_by_net_and_not_by_revenue():
    quotes = (
        Quote("sha256d", 3),
        Quote("qhash", 2),
        Quote("groestl", 9),
        Quote("scrypt", 9),
        Quote("quantus", None),
    )
    money = {"currency": "EUR", "btc_price": 1, "electricity": {"06:00": 0.4, "18:00": 0.1}, "watts": 50}
    market, entries = screened(*quotes, **money)
    card = Rates(market.config, CARD, DeviceSettings())
    card.set("sha256d", Rate(rate=1, watts=250))
    card.set("qhash", Rate(rate=1))
    first, second, *others = ranking.rank(
        entries, ranking.CardModel([card]), market.profit, {"scrypt": "it broke"}
    )
    assert (first.name, first.net, first.break_even) == ("qhash", pytest.approx(1.7), pytest.approx(2 / 1.2))
    assert (second.name, second.net, second.break_even) == ("sha256d", pytest.approx(1.5), pytest.approx(0.5))
    assert [each.left_out for each in others] == [
        ranking.NOT_MEASURED,
        "yiimp lists it with no price",
        "it broke",
    ]


@given(st.dictionaries(st.integers(0, 23), st.floats(-1, 1), min_size=1))
def test_the_mean_tariff_is_that_of_the_days_hours(prices):
    tariff = {f"{hour}:00": price for hour, price in prices.items()}
    profit = make_config(POOL, feeds="yiimp", currency="EUR", btc_price=1, electricity=tariff).profit
    hourly = [
        prices[max((start for start in prices if start <= hour), default=max(prices))] for hour in range(24)
    ]
    assert ranking.mean_tariff(profit) == pytest.approx(sum(hourly) / 24, abs=1e-9)


@pytest.mark.parametrize(
    ("feeds", "flags", "complaint"),
    [
        ([], {}, "name a feed, since none is contacted unasked"),
        (["whatomine"], {}, "did you mean 'whattomine'"),
        (["yiimp"], {"electricity": "0.3"}, "^--electricity: needs --currency"),
        (["yiimp"], {"currency": "EUR"}, "^--currency: needs --btc-price"),
        (
            ["yiimp"],
            {"currency": "EUR", "btc_price": "1", "electricity": "0,30"},
            "^--electricity: .*decimal point",
        ),
        (["file"], {}, "^--feed: a file feed needs a file"),
    ],
)
def test_a_mistake_is_named_by_its_flag(tmp_path, monkeypatch, feeds, flags, complaint):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HashrigError, match=complaint):
        options.load(None, feeds, flags, small=False)


def test_flags_are_laid_over_a_config_that_has_only_profit(tmp_path):
    (file := tmp_path / "rig.yaml").write_text(
        "profit: {feeds: {kind: file, file: p.yaml}, currency: EUR, watts: 9}"
    )
    config, profit = options.load(file, [], {"electricity": "0.25", "watts": None}, small=False)
    assert (config.pools, profit.feeds[0].file) == ((), tmp_path / "p.yaml")
    assert (profit.electricity, profit.watts) == ({"00:00": 0.25}, 9)


PRICES = """
currency: EUR
prices:
  - {algorithm: sha256d, coin: LOW, per_day: 1e-3, per: TH/s}
  - {algorithm: SHA-256, coin: "[b]${HIGH}", per_day: 1e3, per: kH/s}
  - {algorithm: groestl, per_day: 1}
  - {algorithm: kawpow, coin: RVN, per_day: 1}
  - {algorithm: ethash, coin: HUGE, per_day: 1, height: 120000000}
  - {algorithm: kaspa, per_day: 1}
"""


def test_it_measures_each_model_once_survives_a_failure_and_keeps_the_rates(tmp_path):
    (prices := tmp_path / "prices.yaml").write_text(PRICES)
    os.utime(prices, (0, prices.stat().st_mtime - 3 * 86400))
    (tmp_path / "broken.cl").write_text("no kernel")
    devices = [{"select": "cpu", "algorithm": "groestl", "kernel": "broken.cl"}]
    (tmp_path / "hashrig.yaml").write_text(json.dumps({"devices": devices}))
    env = {"HASHRIG_STATE_DIR": str(tmp_path / "state"), "POCL_MEMORY_LIMIT": "8", **TWO_DEVICES}
    flags = "profit", "rank", "--feed", prices.name, "--currency", "eur", "--electricity", 0.5, "--watts", 100

    done = hashrig(*flags, "--seconds", 0.1, "--json", env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "[2/2] sha256d" in done.stderr
    (model,) = (result := json.loads(done.stdout))["models"]
    high, low = model["ranking"]
    assert (high["net"], high["break_even"]) == pytest.approx((high["rate"] - 1.2, high["rate"] / 2.4))
    assert (low["coin"], low["price_age"] // 86400) == ("LOW", 3)
    reasons = {each["algorithm"]: each["reason"] for each in model["left_out"]}
    assert reasons["groestl"].startswith("its benchmark failed")
    assert reasons["ethash"].startswith("its dataset does not fit: it needs 32.75 GiB (at the feed's height")
    assert "--small" in reasons["kawpow"]
    stored = [
        Rate.model_validate_json(file.read_text()).rate for file in (tmp_path / "state/rates").iterdir()
    ]
    assert (stored, len(model["devices"])) == ([high["rate"]] * 2, 2)

    again = hashrig(*flags, "-a", "sha256d", env=env, cwd=tmp_path)
    assert (again.returncode, again.stderr) == (0, "")
    assert again.stdout.index("[b]${HIGH}") < again.stdout.index("LOW")
    assert "Unknown algorithms in your file: kaspa" in again.stdout
    assert again.stdout.endswith(result["yaml"])
    config = config_from_values(yaml.safe_load(result["yaml"]), REGISTRY)
    assert ([pool.coin for pool in config.pools], config.profit.feeds[0].file) == (["[b]$${HIGH}"], prices)


@pytest.mark.full
async def test_a_running_rig_is_not_measured_beside_and_switching_uses_the_kept_rate(tmp_path):
    (prices := tmp_path / "prices.yaml").write_text("prices: [{algorithm: sha256d, btc_per_day: 1}]")
    env = {"HASHRIG_STATE_DIR": str(tmp_path / "state")}
    async with LocalPool("sha256d", share_rate=5) as pool:
        config = {"pools": [entry(pool)], "profit": {"feeds": [{"kind": "file", "file": str(prices)}]}}
        rig = Rig(tmp_path, config, env=env, toy=False)
        before = await asyncio.to_thread(hashrig, "profit", "rank", rig.file, "--seconds", 0.2, env=env)
        assert before.stdout.endswith("# Your config has a pool for each of the best coins.\n")
        async with rig:
            await rig.next("share accepted", 5)
            beside = await asyncio.to_thread(hashrig, "profit", "rank", rig.file, "--remeasure", env=env)
            assert (beside.returncode, "run `hashrig pause` first" in beside.stdout) == (1, True)
            assert not rig.seen("decision", action="benchmark")
            earned = await asyncio.to_thread(hashrig, "profit", "earnings", rig.file, "--json", env=env)
            await rig.stop(pool)
    assert sum(day["shares"] for day in json.loads(earned.stdout)["days"]) >= 3
