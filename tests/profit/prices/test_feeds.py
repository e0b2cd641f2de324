"""Each feed over a real socket, against figures that were worked out by hand from the saved samples."""

import json
import time
from email.utils import formatdate

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from hashrig.profit import Feed, FeedError
from hashrig.profit.prices.polling import pollers
from tests.profit.helpers import REGISTRY, FeedServer, make_config, make_market, prices
from tests.support import shared_file

GROESTL = {"algorithm": "groestl"}


def sample(name):
    return shared_file(f"feeds/{name}.json").read_bytes()


def poller(**feed):
    return pollers(make_config(GROESTL, feeds=[feed]).profit, REGISTRY)[0]


async def candidates(kind, body, *pools):
    async with FeedServer(body) as server:
        market = make_market(*pools, feeds=[{"kind": kind, "url": server.url}])
        market.observe(kind, await poller(kind=kind, url=server.url).poll(), 0)
    return [market.candidate(index, 0) for index in range(len(pools))]


async def test_whattomine():
    eth, etc, ftc, dmd, unnamed, absent = await candidates(
        "whattomine",
        sample("whattomine-coins-2017"),
        {"algorithm": "ethash", "coin": "eth"},
        {"algorithm": "etchash", "coin": "EthereumClassic"},
        {"algorithm": "neoscrypt", "coin": "FTC"},
        {"algorithm": "diamond", "coin": "DMD"},
        GROESTL,
        {"algorithm": "sha256d", "coin": "ETH"},
    )
    # From each coin's difficulty, which the feed's code does not read.
    assert eth.price * 1e8 == pytest.approx(1e8 / 2252574846000630 * 86400 * 4.85 * 0.07228)
    assert etc.price * 1e8 == pytest.approx(1e8 / 129699001304767 * 86400 * 4.85 * 0.004)
    assert ftc.price * 1e6 == pytest.approx(1e6 / (17.49416842 * 2**32) * 86400 * 40 * 1.324e-5)
    assert dmd.price * 1e8 == pytest.approx(1e8 / (364.02803394 * 2**32) * 86400 * 0.2 * 0.00135702)
    assert (unnamed.price, absent.price) == (None, None)
    assert "several coins for groestl: DMD, GRS" in unnamed.source
    assert absent.source == "whattomine does not list ETH under sha256d"


async def test_a_lagging_coin_does_not_make_its_rival_the_only_one():
    reply = json.loads(sample("whattomine-coins-2017"))
    reply["coins"]["Diamond"]["lagging"] = True
    pools = GROESTL, {"algorithm": "diamond", "coin": "DMD"}
    assert [c.price for c in await candidates("whattomine", json.dumps(reply).encode(), *pools)] == [
        None,
        None,
    ]


async def test_nicehash():
    names = json.loads(sample("nicehash-algorithms-2019"))
    names["miningAlgorithms"].append({"algorithm": "SHA256", "order": 1})
    pages = {
        "/public/simplemultialgo/info": sample("nicehash-simplemultialgo-2019"),
        "/public/stats/global/current": sample("nicehash-global-current-2019"),
        "/mining/algorithms": json.dumps(names).encode(),
    }
    pools = {"algorithm": "ethash"}, {"algorithm": "neoscrypt"}, {"algorithm": "sha256d", "coin": "sha256"}
    ethash, neoscrypt, sha256d = await candidates("nicehash", pages, *pools)
    assert ethash.price * 30e6 == pytest.approx(3837.3e-8)  # 30 MH/s earn 3,837.3 satoshi
    assert neoscrypt.price * 1e6 == pytest.approx(1273.33e-8)
    assert sha256d.price * 14e12 == pytest.approx(32209.74e-8)


async def test_yiimp():
    async with FeedServer(sample("yiimp-status-fixture")) as server:
        first, *without_factor = await poller(kind="yiimp", url=server.url).poll()
    assert first.price * 2e9 == pytest.approx(0.02686314)  # the estimate is for 1 GH/s
    assert [quote.price for quote in without_factor] == [None, None]


async def test_a_file_as_people_type_it(tmp_path):
    file = tmp_path / "prices.yaml"
    file.write_text("prices:\r\n  - {algorithm: GRS, btc_per_day: 4e-4, per: gh/s}  # mine\r\n", "utf-16")
    market = make_market(GROESTL, feeds=[{"kind": "file", "file": file}])
    market.observe("file", await poller(kind="file", file=file).poll(), 0)
    assert market.candidate(0, 0).price * 5e8 == pytest.approx(2e-4)


async def test_a_price_may_be_for_the_algorithms_own_unit(tmp_path):
    (file := tmp_path / "prices.yaml").write_text("prices: [{algorithm: C29, btc_per_day: 4e-7, per: g/s}]")
    assert [quote.price for quote in await poller(kind="file", file=file).poll()] == [4e-7]


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("algorithm: scrypt\n    btc_per_day: 0,0004", "entry 2 needs"),
        ("{algorithm: '', btc_per_day: 1}", "entry 2 needs an algorithm"),
        ("algorithm: scrypt\n    algorithm: ethash", "prices:4: duplicate key 'algorithm'"),
        ("algorithm: scrypt\n\tbtc_per_day: 1", "prices:4: not valid YAML: indent with spaces"),
        ("{algorithm: scrypt, btc_per_day: 1, per: G/s}", "entry 2: per must be H/s, kH/s"),
        ("scrypt 0.0004", "entry 2 takes one value for each"),
        ("{algoritm: scrypt, btc_per_day: 1}", "entry 2: unknown key 'algoritm'; did you mean 'algorithm'"),
        ("{algorithm: Groestl, btc_per_day: 0.0}", "entries 1 and 2 price the same"),
    ],
)
async def test_a_mistake_in_a_file_is_named(tmp_path, entry, complaint):
    (file := tmp_path / "prices.yaml").write_text(
        f"prices:\n  - {{algorithm: groestl, btc_per_day: 1}}\n  - {entry}"
    )
    with pytest.raises(FeedError, match=complaint):
        await poller(kind="file", file=file).poll()


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (b"", "empty"),
        (b"<html>", "not in this feed's format"),
        (b"[" * 3000, "not in this feed's format"),
        (b"{}", "no price"),
        (b" " * 5000, "longer than max_bytes"),
        (web.Response(status=302, headers={"Location": "/elsewhere"}), "not followed"),
        (None, "no whole reply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_reply_is_named_without_the_url(reply, complaint):
    async with FeedServer(reply) as server:
        limits = {"max_bytes": 4096, "timeout": 0.2 if reply is None else 60}
        with pytest.raises(FeedError, match=complaint) as caught:
            await poller(kind="yiimp", url=f"{server.url}?key=hunter2", **limits).poll()
    assert "hunter2" not in str(caught.value)
    assert set(server.requests) <= {"/?key=hunter2"}


async def test_failures_back_off_and_retry_after_is_obeyed():
    async with FeedServer(prices(groestl=1)) as server:
        polite, pauses = poller(kind="file", url=server.url), []
        waits = ["", "soon", "7200", formatdate(time.time() + 9000, usegmt=True), "-5", "1e9"]
        server.script = [web.Response(status=429, headers={"Retry-After": wait}) for wait in waits]
        for _ in waits:
            with pytest.raises(FeedError, match="429"):
                await polite.poll()
            pauses.append(polite.pause)
        await polite.poll()
    assert [*pauses, polite.pause] == [120, 240, 7200, pytest.approx(9000, abs=600), 1800, 86400, 60]


async def test_a_fetched_exchange_rate_is_used_and_its_source_stated():
    async with FeedServer(b'{"bitcoin": [{"eur": "50000"}]}') as server:
        source = {"url": f"{server.url}?key=hunter2", "field": "bitcoin.0.eur"}
        market = make_market(
            GROESTL, feeds=[{"kind": "file", "url": server.url}], currency="eur", btc_price=source
        )
        feed, exchange = pollers(market.profit, REGISTRY)
        server.script = [prices(groestl=1e-9)]
        market.observe(feed.name, await feed.poll(), 0)
        assert "no exchange rate" in market.candidate(0, 0).source
        market.observe(exchange.name, await exchange.poll(), 0)
    assert market.candidate(0, 0).price == pytest.approx(5e-5)
    assert market.money(0) == "EUR a day; 1 BTC is 50000 EUR (bitcoin.0.eur from 127.0.0.1)"


FIELDS = "algorithm tag block_reward exchange_rate nethash block_time estimate_current mbtc_mh_factor paying"
VALUES = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4) | st.just([])


@given(st.dictionaries(st.sampled_from(FIELDS.split()), VALUES))
def test_one_odd_row_never_spoils_a_reply(row):
    feeds = REGISTRY.collect("hashrig_feeds", Feed)
    replies = {
        "whattomine": {"coins": {"a": row}},
        "yiimp": {"a": row},
        "nicehash": {"miningAlgorithms": [row]},
    }
    for name, reply in replies.items():
        (quote,) = feeds[name].parse(reply)
        assert quote.price is None or quote.price >= 0
