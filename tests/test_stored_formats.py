"""Files as version 1 of each format has them. These stay as they are: a later format adds its own."""

import contextlib
import sqlite3

import pytest

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.registry import Registry
from hashrig.algorithm.work import Work
from hashrig.config import config_from_values, load_config, select_devices
from hashrig.devices import tuned
from hashrig.devices.planning import make_recipe
from hashrig.pools.solo.store import FoundBlock, read_block
from hashrig.profit.feed import Quote
from hashrig.profit.history import open_history
from hashrig.profit.rates import Rate, Rates
from tests.bench.conftest import CARD

REGISTRY = Registry()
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


def test_tuning(store):
    store(
        "tuning/groestl-a7b3c27ad34b.json",
        '{"version": 1, "device": "A card", "driver": "0.9", "algorithm": "groestl", "source": "00", '
        '"tuning": {"work_group": 64}, "rate": 1e8, "dataset_bytes": 0}',
    )
    recipe = make_recipe(REGISTRY.algorithm("groestl"), CARD.limits, Work(bytes(76)), Choices(), False)
    notices = []
    assert tuned.apply(CARD, recipe, Choices(), notices.append) == (recipe, 1e8)
    assert "the driver changed from 0.9" in notices[0]


def test_a_found_block(store):
    text = f'{{"version": 1, "node": "127.0.0.1:8332", "height": 7, "block": "{"ab" * 81}"}}'
    assert read_block(store("blocks/a.pending.json", text)) == FoundBlock(7, b"\xab" * 81)


def test_a_profit_history(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "rig.sqlite")) as database:
        database.executescript(HISTORY)
    with open_history(tmp_path / "rig.sqlite") as history:
        assert list(history.polls(0)) == [(60.0, "file", [Quote("groestl", 2e-12, "GRS", "Groestlcoin")])]
        (verdict,) = history.latest()
    assert (verdict.device, verdict.decision.sentence) == ("card", "Stay on a.")
    assert verdict.candidates[0].net == pytest.approx(1e-4)
