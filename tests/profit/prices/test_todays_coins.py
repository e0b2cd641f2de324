"""Today's names and units in each feed, coins that no feed lists, and prices that are not in BTC."""

import json
from dataclasses import replace

import pytest

from hashrig.config import ConfigError
from hashrig.config.provenance import shown_values
from hashrig.config.sections.profit import BTC_SERVICES, FeedConfig
from hashrig.profit import FeedError, Quote
from hashrig.profit.prices.feeds import nicehash, whattomine, yiimp
from hashrig.profit.prices.polling import Poller, pollers
from tests.profit.helpers import REGISTRY, FeedServer, make_config, make_market

TARI = {"algorithm": "cuckaroo29"}
FIGURES = {"coin": "XTM", "algorithm": "c29", "reward": 1, "block_time": 1, "network_rate": 1, "price": 1}


def row(tag, algorithm, **figures):
    usual = {"block_time": "60", "block_reward": 1, "nethash": 1440, "exchange_rate": 1}
    return {"tag": tag, "algorithm": algorithm, **usual, **figures}


async def polled(market):
    for poller in pollers(market.profit, REGISTRY):
        market.observe(poller.name, await poller.poll(), 0)
    return market.candidate(0, 0)


@pytest.mark.parametrize(
    "names",
    [
        "pearlhash Pearl PearlHash pearlpow",
        "quantus QPoW",
        "qhash Qhash",
        "cuckaroo29 Cuckaroo29",
        "xelishashv3 Xelishashv3 XELISHASHV3 xelisv3",
        "autolykos2 Autolykos AUTOLYKOS autolykosv2",
        "octopus Octopus OCTOPUS",
        "progpowz ProgPowZ progpow_zano",
        "firopow FiroPow",
        "meowpow MeowPow",
        "evrprogpow EvrProgPow",
        "sha256d SHA-256",
    ],
    ids=lambda names: names.split()[0],
)
def test_the_feeds_spellings_are_known_and_near_ones_are_not(names):
    ours, *theirs = names.split()
    others = ["ProgPow", "Cuckarood29", "Cuckaroo29s", "Xelishashv2", "XelisHash", "SHA256ASICBOOST_USDT"]
    for spelling in theirs:
        market = make_market({"algorithm": ours}, feeds="yiimp")
        market.observe("yiimp", [Quote(spelling, 2), *(Quote(other, 3) for other in others)], 0)
        assert market.candidate(0, 0).price == pytest.approx(2)
        assert [coin.algorithm for coin in market.coin_prices(0)] == [ours]


def test_a_pearl_hash_is_whattomines():
    """Its figures of 16 October 2026, when it put 310 TH/s at $10.44 a day and bitcoin at $82,350."""
    figures = {
        "block_time": "177.0",
        "block_reward": 2252.15,
        "nethash": 5.7388e19,
        "exchange_rate": 2.283e-5,
    }
    (quote,) = whattomine.FEED.parse({"coins": {"Pearl": row("PRL", "Pearl", **figures)}})
    assert quote.price * 310e12 * 82_350 == pytest.approx(10.44, rel=0.1)


async def test_whattomine_reads_the_asic_list_too_unless_it_is_given_a_url():
    pages = {
        "/coins.json": {"coins": {"Ergo": row("ERG", "Autolykos", last_block=1_950_000, timestamp=1e9)}},
        "/asic.json": {"coins": {"Bitcoin": row("BTC", "SHA-256", exchange_rate=82_350)}},
    }
    async with FeedServer({path: json.dumps(page).encode() for path, page in pages.items()}) as server:
        feed = replace(whattomine.FEED, url=(url := f"{server.url}coins.json"))
        ergo, bitcoin = await Poller("w", feed, FeedConfig(kind="w")).poll()
        assert await Poller("w", feed, FeedConfig(kind="w", url=url)).poll() == [ergo]
    assert server.requests == ["/coins.json", "/asic.json", "/coins.json"]
    assert (ergo.height, ergo.time, bitcoin.price) == (1_950_000, 1e9, 1)


def test_a_nicehash_market_that_is_off_or_empty_has_no_price():
    names = ["KAWPOW", "OCTOPUS", "AUTOLYKOS"]
    markets = [{"algorithm": name, "order": n, "enabled": n != 1} for n, name in enumerate(names)]
    current = [{"a": n, "p": 5, "s": 0 if n == 2 else 1e9, "o": 3} for n in range(3)]
    quotes = nicehash.FEED.parse({"miningAlgorithms": []}, {"algos": current}, {"miningAlgorithms": markets})
    assert [quote.price for quote in quotes] == [pytest.approx(5e-8), None, None]


def test_a_yiimp_estimate_that_states_its_unit_comes_first():
    stated = {"estimate_current": 1, "mbtc_mh_factor": 1, "estimate_current_in_btc_per_hash_per_day": "2e-9"}
    assert [quote.price for quote in yiimp.FEED.parse({"qhash": stated})] == [2e-9]


async def test_a_coin_is_priced_from_numbers_and_fields_and_each_url_is_asked_once():
    pages = {"/stats": b'{"net": {"reward": "9000000000", "rate": 800, "height": 77}}', "/last": b"0.002"}
    async with FeedServer(pages) as server:
        coin = FIGURES | {
            "url": f"{server.url}stats?key=hunter2",
            "reward": {"field": "net.reward", "times": "1e-6"},
            "block_time": "480",
            "network_rate": {"field": "net.rate", "times": 42},
            "price": {"url": f"{server.url}last?key=hunter2"},
            "height": {"field": "net.height"},
        }
        market = make_market(TARI, coins=[coin], currency="usd")
        assert (await polled(market)).price == pytest.approx(180 * 9000 * 0.002 / 33_600)
        assert len(server.requests) == 2
        assert market.coin_prices(0)[0].height == 77
        assert "hunter2" not in str(shown_values(market.config, REGISTRY))
        pages["/stats"] = b'{"net": {"reward": 1}}'
        with pytest.raises(FeedError, match="network_rate: the reply has no 'rate'"):
            await polled(market)


async def test_a_coin_may_be_in_btc_and_partly_in_a_file(tmp_path):
    (file := tmp_path / "coin.json").write_text('{"last": [3]}')
    coin = FIGURES | {"file": file, "price": {"field": "last.0"}, "currency": "btc"}
    market = make_market(TARI | {"feed": "xtm"}, coins=coin, currency="EUR", btc_price=10)
    assert (await polled(market)).price == pytest.approx(86400 * 30)


@pytest.mark.parametrize(
    ("profit", "complaint"),
    [
        ({"coins": FIGURES | {"price": {"field": "last"}}}, "price: needs a url"),
        ({"coins": FIGURES | {"price": {"fixed": 1, "field": "last"}}}, "either a number"),
        ({"coins": FIGURES | {"network_rate": "34 kg/s"}}, "expected a number"),
        ({"coins": FIGURES | {"algorithm": "cukaroo29"}}, "did you mean 'cuckaroo29'"),
        ({"coins": FIGURES | {"currency": "USD"}, "currency": "EUR"}, "must be BTC or"),
        ({"coins": FIGURES | {"currency": "BTC"}, "currency": "EUR"}, "needs btc_price, since xtm"),
        ({"coins": [FIGURES, FIGURES]}, "'xtm' is taken"),
        ({"coins": [FIGURES, FIGURES | {"coin": "B"}]}, "needs its coin, since there are several: XTM, B"),
        ({"feeds": "yiimp", "currency": "EUR", "btc_price": "coinbse"}, "did you mean 'coinbase'"),
        ({"feeds": "yiimp", "currency": "EUR", "btc_price": "60,000"}, "no separators"),
        ({"coins": FIGURES, "currency": "EUR", "btc_price": "coinbase", "interval": 5}, "60s or more"),
    ],
)
def test_config_mistakes(profit, complaint):
    with pytest.raises(ConfigError, match=complaint):
        make_config(TARI, **profit)


@pytest.mark.parametrize("service", BTC_SERVICES)
async def test_a_named_source_of_the_btc_price(service):
    reply = b'{"data": {"rates": {"USD": "1", "EUR": "70000.5"}}, "bitcoin": {"eur": 70000.5}}'
    assert make_config(
        TARI, feeds="yiimp", currency="eur", btc_price=service.title()
    ).profit.btc_price.service
    async with FeedServer(reply) as server:
        source = {"service": service, "url": server.url}
        market = make_market(TARI, coins=FIGURES | {"currency": "BTC"}, currency="eur", btc_price=source)
        await polled(market)
    assert market.money(0) == f"EUR a day; 1 BTC is 70000.5 EUR (from {service})"


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("currency: eur\nprices: [{algorithm: c29, per_day: 70, per: kg/s}]", 0.07),
        ("currency: USD\nprices: [{algorithm: c29, per_day: 1}]", "file is in USD, and the currency is EUR"),
        ("currency: EUR\nprices: [{algorithm: c29, btc_per_day: 1}]", "file is in BTC; give btc_price"),
        ("prices: [{algorithm: c29, per_day: 1}]", "per_day needs a line such as `currency: EUR`"),
        ("currency: EUR\nprices: [{algorithm: c29, per_day: 1, btc_per_day: 1}]", "has both"),
        ("currency: EUR\nprices: [{algorithm: c29, per_day: 1, per: Sol/s}]", "per must be g/s"),
        ("currency: EUR\nprices: [{algorithm: c29, per_day: 1, height: 1.945}]", "height must be a whole"),
    ],
)
async def test_a_file_in_the_operators_currency_needs_no_btc_price(tmp_path, text, outcome):
    (file := tmp_path / "prices.yaml").write_text(text)
    market = make_market(TARI, feeds={"kind": "file", "file": file}, currency="EUR", electricity=0.3)
    try:
        candidate = await polled(market)
        found = candidate.price or candidate.source
    except FeedError as error:
        found = str(error)
    assert outcome in found if isinstance(outcome, str) else found == pytest.approx(outcome)


def test_a_change_of_currency_is_no_jump():
    market = make_market(TARI, feeds="yiimp", currency="EUR", btc_price=1000)
    for moment in range(5):
        market.observe("yiimp", [Quote("c29", 1)], moment)
    market.observe("yiimp", [Quote("c29", 900, currency="EUR")], 5)
    assert market.candidate(0, 5).price == pytest.approx(900)
