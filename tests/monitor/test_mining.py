"""One rig with two cards, followed through its day by every kind of monitor."""

import asyncio
import contextlib
import json
import re
import warnings

import pytest
from prometheus_client.parser import text_string_to_metric_families

from hashrig.monitor.servers import listener, metrics
from hashrig.monitor.status.model import History
from hashrig.monitor.status.observer import Observer
from hashrig.testing.pool import LocalPool
from tests.mining.rig import TWO_DEVICES, entry
from tests.monitor.helpers import HOSTILE, PCI, TOKEN, eventually, exchange, watched
from tests.monitor.prometheus import SHIPPED, promtool, scraping
from tests.profit.helpers import prices
from tests.support import ROOT

PASSWORD = "the pool's password"
SENSORS = {
    "temp1_input": 61_000,
    "power1_average": 150_000_000,
    "temp2_label": "junction",
    "temp2_input": 75_000,
    "temp3_label": "mem",
    "temp3_input": 84_000,
    "pwm1": 102,
    "freq1_input": 1_500_000_000,
}
DASHBOARD = ROOT / "deploy" / "grafana" / "hashrig.json"


@pytest.fixture
def pyasic():
    """It takes seconds to import, which must hold up neither the collection of tests nor a running rig."""
    with warnings.catch_warnings(action="ignore"):
        import pyasic.rpc.cgminer
    return pyasic


async def test_a_day_of_mining(tmp_path, monkeypatch, pyasic):
    monkeypatch.setattr(listener, "REQUEST_SECONDS", 600)  # No answer may come about by a time-out.
    hwmon = tmp_path / f"sys/bus/pci/devices/{PCI}/hwmon/hwmon0"
    hwmon.mkdir(parents=True)
    for name, value in SENSORS.items():
        (hwmon / name).write_text(str(value))
    for name, value in {
        **TWO_DEVICES,
        "HASHRIG_SYSFS": tmp_path / "sys",
        "HASHRIG_STATE_DIR": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))

    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        main, spare = [await enter(LocalPool("sha256d", target=2**256 // 20_000, share_rate=4)) for _ in "ab"]
        pools = [entry(pool, name=HOSTILE, password=PASSWORD) for pool in (main, spare)]
        rig = await enter(watched({"rig": HOSTILE, "pools": pools, "devices": ["cpu"]}, mining=True))
        prometheus = await enter(scraping(rig.port(), tmp_path / "prometheus"))

        await _it_mines_the_first_pool(rig, main)
        await _a_pool_speaks(rig, main)
        await _other_miners_monitors_agree_while_it_is_paused(rig, pyasic)
        await _it_fails_over(rig, main)
        await _no_counter_falls_when_a_card_leaves_and_returns(rig)
        await _a_card_gets_too_hot(rig, hwmon / "temp1_input")
        await _it_mines_by_profit(rig, tmp_path / "prices.json")
        await _prometheus_answers_every_query(rig, prometheus)
        assert not rig.events("the monitor has a fault")
        await _it_mines_on_when_the_monitor_fails(rig, monkeypatch)


def rules(status):
    return [device.choice.rule for device in status.devices]


def codes(status):
    return {problem.code for problem in status.health.problems}


async def _it_mines_the_first_pool(rig, main):
    await rig.status(lambda now: now.totals.watts)
    status = await rig.status(lambda now: sum(bool(d.rate and d.shares.accepted) for d in now.devices) == 2)
    first = status.devices[0]
    assert first.choice.sentence == f"Mine {HOSTILE}: it is first in order of priority."
    assert (first.pci, first.sensors.temperature, status.totals.watts) == (PCI, 61, 150)
    assert [(pool.name, pool.devices) for pool in status.pools] == [(HOSTILE, 2), (f"{HOSTILE} #2", 0)]
    assert 0 < status.config.accepted == status.totals.shares.accepted <= main.accepted
    assert status.totals.algorithms[0].rate == sum(device.rate for device in status.devices)
    await eventually(lambda: rig.get("/healthz"), lambda answer: answer.status == 200)

    def some_rate(answer):
        return any(any(s.rate) and any(s.share_rate) for s in History.model_validate_json(answer.body).series)

    await eventually(lambda: rig.get("/api/v1/history"), some_rate)


async def _a_pool_speaks(rig, main):
    for miner in main.miners:
        miner.notify("client.show_message", [f"{HOSTILE}\x1b[2J\n{PASSWORD} {TOKEN}"])
    status = await rig.status(lambda now: any(event.text == "pool notice" for event in now.events))
    (notice,) = [event for event in status.events if event.text == "pool notice"]
    assert notice.fields["text"] == rf"the pool says: {HOSTILE}\x1b[2J\n*** ***"
    assert not re.search(f"\x1b|{PASSWORD}|{TOKEN}", await rig.everything())


async def _other_miners_monitors_agree_while_it_is_paused(rig, pyasic):
    client = pyasic.rpc.cgminer.CGMinerRPCAPI("127.0.0.1", port=rig.port("cgminer"))

    async def claymore():
        return json.loads(await exchange(rig.port("claymore"), b'{"id":3,"method":', b'"miner_getstat1"}'))

    (summary,) = (await eventually(client.summary, lambda reply: reply["SUMMARY"][0]["MHS 5s"]))["SUMMARY"]
    assert summary["KHS 5s"] == pytest.approx(1000 * summary["MHS 5s"], abs=0.1)
    result = (await eventually(claymore, lambda reply: reply["result"][3] != "0;0"))["result"]
    assert int(result[2].split(";")[0]) == pytest.approx(sum(map(int, result[3].split(";"))), abs=1)

    for wrong, status in (("pause?device=9", 404), ("pause?device=", 404), ("pause?gpu=0", 400)):
        assert (await rig.post(wrong)).status == status
    assert (await rig.post("pause", body='{"device": 0}')).status == 400
    await rig.post("pause?device=1")
    assert rules(await rig.status()) == ["priority", "paused"]
    await rig.post("pause")
    assert (await rig.get("/healthz")).status == 200

    async def all_at_once():
        joined = await client.multicommand("version", "summary", "devs", "pools")
        before = await rig.status()
        return joined, await claymore(), before, (await rig.status()).totals.shares

    def at_rest(answers):
        joined, _, status, later = answers
        return (
            status.totals.shares == later and joined["summary"][0]["SUMMARY"][0]["Accepted"] == later.accepted
        )

    joined, stat, status, shares = await eventually(all_at_once, at_rest)
    assert status.paused
    assert joined["version"][0]["VERSION"][0]["API"] == "3.7"
    assert [
        (d["Enabled"], d["Accepted"], d["Temperature"], d["GPU Clock"]) for d in joined["devs"][0]["DEVS"]
    ] == [
        ("N", status.devices[0].shares.accepted, 61, 1500),
        ("N", status.devices[1].shares.accepted, 0, 0),
    ]
    assert [pool["Accepted"] for pool in joined["pools"][0]["POOLS"]] == [
        p.shares.accepted for p in status.pools
    ]
    assert (stat["id"], stat["result"][2].split(";")[:2]) == (3, ["0", str(shares.accepted)])
    assert stat["result"][3:8] == ["0;0", "0;0;0", "off;off", "61;40;0;0", status.pools[0].url.split("//")[1]]
    with pytest.raises(pyasic.APIError, match="Access denied"):
        await client.restart()
    await rig.post("resume")


async def _it_fails_over(rig, main):
    main.faults.reject_shares = True
    await rig.status(lambda now: now.pools[0].shares.rejected)
    main.faults.refuse_connections = True
    main.drop_connections()
    status = await rig.status(
        lambda now: (
            rules(now) == ["failover"] * 2
            and now.pools[0].state == "down"
            and now.pools[1].shares.accepted
            and now.totals.pool_switches
        )
    )
    assert status.devices[0].choice.sentence.startswith(
        f"Mine {HOSTILE} #2: it has failed over from {HOSTILE} ("
    )
    assert "pool_down" in codes(status)
    assert [reason for reason in status.pools[0].shares.reasons if reason.outcome == "rejected"]
    assert not [reason for reason in status.pools[1].shares.reasons if "refused" in reason.reason]


async def _counters(rig):
    families = text_string_to_metric_families((await rig.get("/metrics")).body.decode())
    samples = [sample for family in families if family.type == "counter" for sample in family.samples]
    counters = {(sample.name, *sorted(sample.labels.items())): sample.value for sample in samples}
    assert len(counters) == len(samples)
    return counters


async def _no_counter_falls_when_a_card_leaves_and_returns(rig):
    before = await _counters(rig)
    for devices in ([0], [0, 1]):
        rig.values["devices"] = devices
        rig.values["pools"][1]["timeout"] = 100 + len(devices)
        assert (await rig.post("reload")).status == 200
        assert (await rig.status()).totals.devices == len(devices)
    after = await _counters(rig)
    assert [key for key in before if after[key] < before[key]] == []
    rig.values["devices"] = [0]
    await rig.post("reload")


async def _a_card_gets_too_hot(rig, sensor):
    sensor.write_text("95000")
    status = await rig.status(lambda now: rules(now) == ["too_hot"])
    assert codes(status) >= {"device_too_hot", "not_mining"}
    assert (await rig.get("/healthz")).status == 503
    sensor.write_text("61000")


async def _it_mines_by_profit(rig, file):
    file.write_bytes(prices(sha256d=1e-9))
    money = {"currency": "EUR", "btc_price": 50_000, "electricity": 0.25}
    rig.values["profit"] = {"feeds": [{"kind": "file", "file": str(file)}], "benchmark_time": 0.2, **money}
    assert (await rig.post("reload")).status == 200
    status = await rig.status(lambda now: rules(now) == ["profit"] and now.totals.earnings)
    down, chosen = status.devices[0].choice.candidates
    assert (bool(down.obstacle), down.chosen, chosen.chosen) == (True, False, True)
    assert 0.5 < chosen.revenue / (chosen.rate * 1e-9 * 50_000) <= 1.000001
    assert status.totals.earnings.power_cost == pytest.approx(0.150 * 24 * 0.25)
    assert status.totals.earnings.net == pytest.approx(chosen.net)


async def _prometheus_answers_every_query(rig, prometheus):
    (profit,) = await prometheus.result("hashrig_daily_profit")
    assert (profit["metric"]["rig"], profit["metric"]["currency"]) == (HOSTILE, "EUR")
    await prometheus.result("count_over_time(hashrig_accepted_hashes_total[1h]) > 1")
    page = await eventually(lambda: rig.get("/metrics"), lambda answer: b"daily_profit" in answer.body)
    await asyncio.to_thread(promtool, "check", "metrics", text=page.body.decode())
    served = set(re.findall(r"^hashrig_(\w+)", page.body.decode(), re.MULTILINE))
    assert served == set(metrics.HELP)
    for file in (DASHBOARD, SHIPPED / "alerts.yml"):
        assert set(re.findall(r"hashrig_(\w+)", file.read_text())) <= served

    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        for target in panel["targets"]:
            # Whether a scrape came before the first lost share is chance, so "> 0" may hide every series.
            await prometheus.query(query := target["expr"].replace("$rig", ".*"))
            await prometheus.result(query.replace("> 0", ">= 0"))

    async def health_of_rules():
        groups = (await prometheus.ask("/api/v1/rules")).json["data"]["groups"]
        return {rule["health"] for group in groups for rule in group["rules"]}

    assert await eventually(health_of_rules, lambda found: "unknown" not in found) == {"ok"}


async def _it_mines_on_when_the_monitor_fails(rig, monkeypatch):
    async def accepted():
        return rig.supervisor.snapshot().shares.accepted

    for method in ("settle", "sample", "report", "reloaded"):
        monkeypatch.setattr(Observer, method, None)
    rig.reload()
    assert (await rig.get("/healthz")).status == 500
    assert await exchange(rig.port("cgminer"), b"summary") == b""
    before = await accepted()
    await eventually(accepted, lambda count: count > before + 2)
    assert len(rig.events("the monitor has a fault")) == 1
