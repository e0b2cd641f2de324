"""Files as version 1 of each format has them. These stay as they are: a later format adds its own."""

import asyncio
import contextlib
import sqlite3
from pathlib import Path

import pytest

from hashrig.algorithm import WORK_GROUP, Algorithm, Launch, Plan, Program, WorkFormat
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.registry import Registry
from hashrig.algorithm.work import Work
from hashrig.config import config_from_values, load_config, select_devices
from hashrig.config.sections.alerts import AlertsConfig
from hashrig.devices.hardware.clocks.saved import SavedSettings
from hashrig.devices.runtime import tuned
from hashrig.devices.runtime.planning import plan_spec
from hashrig.monitor.alerts import notifier
from hashrig.pools import Context
from hashrig.pools.remembered import RememberedDialect
from hashrig.pools.solo.store import FoundBlock, read_block
from hashrig.profit.history.database import open_history
from hashrig.profit.history.earnings import CardDay, Earned
from hashrig.profit.history.rates import Rate, Rates
from hashrig.profit.prices.feed import Quote
from tests.devices.trials.conftest import CARD
from tests.pools.helpers import algorithm, pool_config

REGISTRY = Registry()
PLUGINS_SOURCE = "4c1f76adee6076cd40a66afd2e1c5323a0f422aef09c7d922ce1d4d7e591e90d"
OPERATORS_SOURCE = "43b1c254475cbf90bc322584b725434b191ae7742255ea23fadc218369d0f8bc"
DECISION = "time, device, action, pool, why, sentence, candidates, dry_run, money"
HISTORY = f"""
PRAGMA application_id = 1213352263; PRAGMA user_version = 1;
CREATE TABLE prices (time, feed, algorithm, price, coin, title);
CREATE TABLE decisions ({DECISION});
CREATE TABLE latest ({DECISION}, UNIQUE (device));
CREATE TABLE shares (time, device, pool, algorithm, outcome, reason, hashes);
INSERT INTO prices VALUES (60.0, 'file', 'groestl', 2e-12, 'GRS', 'Groestlcoin');
INSERT INTO latest VALUES (61.0, 'card', 'stay', 0, 'best', 'Stay on a.', '[{{
  "pool": 0, "name": "a", "algorithm": "groestl", "rate": 1e8, "price": 2e-12, "fee": 0.5, "accepted": 1.0,
  "power_cost": 0.0, "switch_cost": 3.0, "watts": null, "age": 1.0, "source": "file", "unlisted": false,
  "obstacle": ""}}]', 0, 'BTC a day');
"""
OPTIONAL_HISTORY_TABLES = """
CREATE TABLE currency_prices (time, feed, algorithm, price, coin, title, currency);
CREATE TABLE earnings (day, device, currency, seconds, expected, accepted, variance, shares, power_cost,
  unpriced_seconds, UNIQUE (day, device, currency));
INSERT INTO currency_prices VALUES (90.0, 'file', 'quantus', 1e-9, 'QTC', '', 'EUR');
INSERT INTO earnings VALUES ('2026-12-29', 'card', 'EUR', 3600.0, 0.5, 0.4, 0.02, 8, 0.1, 30.0);
"""
CONFIG = """
version: 1
rig: shed
pools:
  - {url: "stratum+tcp://127.0.0.1:3333", algorithm: groestl, user: W.shed, password: x, timeout: 45s}
profit:
  interval: 90s
  feeds:
    - {kind: yiimp, url: "http://127.0.0.1:8000/api/status"}
api: {listen: "127.0.0.1:4067", cgminer: "127.0.0.1:4028"}
"""


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path))

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_a_config(store):
    config = load_config(store("rig.yaml", CONFIG), REGISTRY)
    (pool,), (feed,) = config.pools, config.profit.feeds
    assert (config.rig, pool.user, pool.timeout) == ("shed", "W.shed", 45)
    assert (feed.kind, feed.interval, config.api.cgminer.port) == ("yiimp", 90, 4028)


@pytest.mark.parametrize(
    ("tuning", "name"),
    [
        ({}, "groestl-f4b3f30a504cb079"),
        ({"work_group": 64, "path": "portable"}, "groestl-3f1cbb008fae90e7"),
        ({"path": "portable", "work_group": 64}, "groestl-3f1cbb008fae90e7"),
    ],
)
def test_a_measured_rate(store, tuning, name):
    store(f"rates/{name}.json", '{"version": 1, "rate": 1e8, "watts": 200, "switch_cost": 0.5}')
    pool = {"url": "127.0.0.1:3333", "algorithm": "groestl", "user": "wallet"}
    devices = [{"select": 0, "tuning": {"groestl": tuning}}]
    config = config_from_values({"pools": [pool], "devices": devices}, REGISTRY)
    ((device, settings),) = select_devices(config, [CARD])
    rates = Rates(config, device, settings)
    assert rates.get("groestl") == Rate(rate=1e8, watts=200, switch_cost=0.5)


@pytest.mark.parametrize(
    ("entry", "settings", "name"),
    [
        ({}, {}, "ethash-f4b3f30a504cb079"),
        ({"intensity": 20, "worksize": 64}, {}, "ethash-9bbff6f6572a286e"),
        (
            {"tuning": {"work_group": 64}, "batch_size": 4096},
            {"ethash": {"dataset": "full"}},
            "ethash-d7a36b21e97b91c5",
        ),
    ],
)
def test_a_rate_that_was_measured_with_other_settings(store, entry, settings, name):
    store(f"rates/{name}.json", '{"version": 1, "rate": 1e8}')
    pool = {"url": "127.0.0.1:3333", "algorithm": "ethash", "user": "wallet"}
    values = {"pools": [pool], "devices": [{"select": 0, **entry}], "algorithms": settings}
    config = config_from_values(values, REGISTRY)
    ((device, chosen),) = select_devices(config, [CARD])
    assert Rates(config, device, chosen).get("ethash") == Rate(rate=1e8)


def _plan_outside(request):
    group = request.work_group(128)
    return Plan(
        (Launch(Program("KERNEL search(SEARCH_ARGS) {}"), "search", group),), tuning={"work_group": group}
    )


@pytest.mark.parametrize(
    ("rolling", "kernel", "name", "source"),
    [
        (False, None, "outside-a7b3c27ad34b", PLUGINS_SOURCE),
        (True, None, "outside-rolling-a7b3c27ad34b", PLUGINS_SOURCE),
        (False, "KERNEL search(SEARCH_ARGS) { }\n", "outside-3e69ab56c689", OPERATORS_SOURCE),
    ],
)
def test_tuning_applies_for_as_long_as_the_kernel_is_the_same(store, rolling, kernel, name, source):
    """Neither a new field of a plan nor an addition to the prelude may discard it."""
    store(
        f"tuning/{name}.json",
        f'{{"version": 1, "device": "A card", "driver": "1.0", "algorithm": "outside", "source": "{source}", '
        '"tuning": {"work_group": 64}, "rate": 1e8, "dataset_bytes": 0}',
    )
    algorithm = Algorithm(
        "outside", "", _plan_outside, None, (), WorkFormat(version_rolling=True), (WORK_GROUP,)
    )
    choices, notices = Choices(kernel=kernel and store("own.cl", kernel)), []
    spec = plan_spec(algorithm, CARD.limits, Work(bytes(76)), choices, rolling)
    best, rate = tuned.apply(CARD, spec, choices, notices.append)
    assert (notices, best.plan().search[0].work_group, rate) == ([], 64, 1e8)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("sha256d", "a109edff6749a806bd9ae93c534d0efc6d72c506f7d2433e7c898dafd56211fc"),
        ("groestl", "967393ce6bb23a5fc7381a67876dd24903ee8173a347fda11a95ae4b51574539"),
        ("diamond", "967393ce6bb23a5fc7381a67876dd24903ee8173a347fda11a95ae4b51574539"),
        ("myr-groestl", "520c4fdc761d531e9347d1b20617d91bab0c19068ab8615dc2d15040e837b8c7"),
        ("neoscrypt", "bc878c018a2801bbca937a9325622b099550709589229a568bc76f7cc067e31e"),
        ("scrypt", "d775155e196968637fe4e3fcb830204c979d640b9161c1440e303c09b59fed00"),
        ("ethash", "b8c40f531810916c1e16eba9847c4b104cfb79526e80a9ae05b4ec8d48ff3f51"),
        ("etchash", "b8c40f531810916c1e16eba9847c4b104cfb79526e80a9ae05b4ec8d48ff3f51"),
        ("kawpow", "6058f112e271c39fe876f47e44a823d2ed540ee8ceaf2348471bee6422d8c6d5"),
    ],
)
def test_tuning_of_each_released_kernel_still_applies(store, name, source):
    store(
        f"tuning/{name}-a7b3c27ad34b.json",
        f'{{"version": 1, "device": "A card", "driver": "1.0", "algorithm": "{name}", "source": "{source}", '
        '"tuning": {"work_group": 32}, "rate": 1e8, "dataset_bytes": 0}',
    )
    spec, notices = plan_spec(REGISTRY.algorithm(name), CARD.limits, Work(b""), Choices()), []
    best, _ = tuned.apply(CARD, spec, Choices(), notices.append)
    assert (notices, best.plan().tuning["work_group"]) == ([], 32)


def test_tuning(store):
    store(
        "tuning/groestl-a7b3c27ad34b.json",
        '{"version": 1, "device": "A card", "driver": "0.9", "algorithm": "groestl", "source": "00", '
        '"tuning": {"work_group": 64}, "rate": 1e8, "dataset_bytes": 0}',
    )
    spec = plan_spec(REGISTRY.algorithm("groestl"), CARD.limits, Work(bytes(76)), Choices(), False)
    notices = []
    assert tuned.apply(CARD, spec, Choices(), notices.append) == (spec, 1e8)
    assert "the driver changed from 0.9" in notices[0]


def test_a_found_block(store):
    text = f'{{"version": 1, "node": "127.0.0.1:8332", "height": 7, "block": "{"ab" * 81}"}}'
    assert read_block(store("blocks/a.pending.json", text)) == FoundBlock(7, b"\xab" * 81)


def test_a_profit_history(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "rig.sqlite")) as database:
        database.executescript(HISTORY)
    with open_history(tmp_path / "rig.sqlite") as history:
        assert list(history.polls(0)) == [(60.0, "file", [Quote("groestl", 2e-12, "GRS", "Groestlcoin")])]
        (evaluation,) = history.latest()
    assert (evaluation.device, evaluation.decision.sentence) == ("card", "Stay on a.")
    assert evaluation.candidates[0].net == pytest.approx(1e-4)


def test_a_profit_history_with_earnings_and_prices_in_another_currency(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "rig.sqlite")) as database:
        database.executescript(HISTORY + OPTIONAL_HISTORY_TABLES)
    with open_history(tmp_path / "rig.sqlite") as history:
        assert list(history.polls(70)) == [(90.0, "file", [Quote("quantus", 1e-9, "QTC", currency="EUR")])]
        assert history.earnings() == {
            CardDay(day="2026-12-29", device="card", currency="EUR"): Earned(
                seconds=3600,
                expected=0.5,
                accepted=0.4,
                variance=0.02,
                shares=8,
                power_cost=0.1,
                unpriced_seconds=30,
            )
        }


def test_what_a_card_had_before_its_clocks_were_set(store):
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    store(
        "clocks/0000-01-00.0.json",
        f'{{"version": 1, "boot": "{boot}", "before": {{"power_limit": 320000, "fan": [null, 40]}}}}',
    )
    settings = SavedSettings("0000:01:00.0")
    assert settings.lock() == {"power_limit": 320000, "fan": [None, 40]}
    settings.unlock()


async def test_a_problem_that_an_alert_has_told_of(store, monkeypatch):
    async def deliver(url, message):
        sent.append(message.body)

    store(
        "alerts/2f3c3e5cf3c63b64.json",
        '{"version": 1, "by_recipient": {"c0519aee0a7d39ad": {"cards_missing": ["critical", "No card"]}}}',
    )
    sent = []
    monkeypatch.setattr(notifier, "deliver", deliver)
    opened = await notifier.Notifier.open("shed", 0)
    opened.update(AlertsConfig(notify=["json://127.0.0.1:1/"]), {}, 3600)
    await asyncio.gather(*opened.sending)
    assert sent == ["Ended: No card"]


async def test_a_remembered_dialect(store):
    store(
        "dialects/4d1ab718ade95110.json",
        '{"version": 1, "pool": "ethash 127.0.0.1:1", "dialect": "ethstratum1"}',
    )
    context = Context(pool_config(name="ethash"), algorithm("ethash"))
    assert await RememberedDialect(context).load() == "ethstratum1"
