"""Each shipped rule fires for an ill rig, and not for one that only comes close."""

import yaml

from tests.monitor.prometheus import SHIPPED, promtool


def after(minutes, first, then):
    """One value a minute: `first` until so many have passed, and `then` for the rest of two hours."""
    return f"{first}x{minutes - 1} {then}x{120 - minutes}"


def rising(step):
    return f"0+{step}x120"


ALWAYS, NEVER = "1x120", "0x120"
ACCEPTED = 'shares_total{outcome="accepted",reason="none"}'
REJECTED = 'shares_total{outcome="rejected",reason="stale"}'
ON_A_POOL = 'pool_devices{algorithm="a",solo="false"}'
SOLO = 'pool_devices{algorithm="a",solo="true"}'


def lasting(series, ill, near):
    """A state that has held for `ill` minutes is an alarm, and one of `near` minutes is not."""
    return [{series: after(120 - minutes, 0, 1)} for minutes in (ill, near)]


# The series of the ill rig, and then those of each sound one.
CASES = {
    "RigUnreachable": [{'up{job="hashrig"}': after(116, 1, 0)}, {'up{job="hashrig"}': after(119, 1, 0)}],
    "RigNotMining": [
        {
            'problems{code="not_mining",level="critical"}': "0x108 1x5 0x5",
            'problems{code="starting",level="critical"}': after(115, 0, 1),
        },
        {'problems{code="starting",level="critical"}': after(112, 0, 1)},
        {'problems{code="pool_down",level="warning"}': ALWAYS},
    ],
    "RigKeepsRestarting": [{"uptime_seconds": "0+60x5 " * 20}, {"uptime_seconds": "0+60x109 0+60x10"}],
    "RigLeftPaused": lasting('problems{code="paused"}', 61, 58),
    "ReloadFailed": lasting('problems{code="reload_failed"}', 6, 3),
    "CardsMissing": lasting('problems{code="cards_missing"}', 4, 1),
    "FewerCardsThanBefore": [{"gpus": after(60, 6, count)} for count in (5, 6, 7)],
    "MiningOnTheCpu": lasting('problems{code="cpu_fallback"}', 4, 1),
    "CardStuck": lasting('problems{code="device_stuck"}', 4, 1),
    "CardParked": [
        {'device_state{state="parked"}': "1x4 0 " * 20},
        {'device_state{state="parked"}': after(117, 0, 1), 'device_state{state="mining"}': ALWAYS},
    ],
    "CardHot": [
        {"temperature_celsius": "91 89 80 " * 40},
        {"temperature_celsius": "84x120"},
        {"temperature_celsius": "70x113 95 70x5"},
    ],
    "CardMemoryHot": [{"memory_temperature_celsius": series} for series in ("106 102 94 " * 40, "99x120")],
    "CardJunctionHot": [{"junction_temperature_celsius": series} for series in ("107x120", "104x120")],
    "CardSlow": [{"hashes_per_second": after(95, 100, rate)} for rate in (70, 85, 0)],
    "CardGivesWrongResults": [{"hardware_errors_total": after(110, 50, count)} for count in (53, 52)],
    "WorkerKeepsRestarting": [{"worker_restarts_total": after(110, 50, count)} for count in (53, 52, 0)],
    "MiningAtALoss": [{"daily_profit": after(minutes, 0.2, -0.1)} for minutes in (50, 70)],
    "PoolDown": [*lasting('pool_state{state="down"}', 11, 8), {'pool_state{state="idle"}': ALWAYS}],
    "PoolSlow": [
        {"pool_latency_seconds": "1.5x120", ON_A_POOL: ALWAYS},
        {"pool_latency_seconds": "0.8x120", ON_A_POOL: ALWAYS},
        {"pool_latency_seconds": "1.5x120", ON_A_POOL: NEVER},
    ],
    "SharesLost": [
        {ACCEPTED: rising(10), REJECTED: rising(1)},
        {ACCEPTED: rising(30), REJECTED: rising(1)},
        {ACCEPTED: rising(0.1), REJECTED: after(105, 0, 1)},
    ],
    "NoAcceptedShares": [
        {ACCEPTED: after(80, 4, 5), REJECTED: rising(1), ON_A_POOL: ALWAYS},
        {ACCEPTED: after(100, 4, 5), ON_A_POOL: ALWAYS},
        {ACCEPTED: NEVER, ON_A_POOL: after(115, 0, 1)},
        {ACCEPTED: NEVER, SOLO: ALWAYS},
    ],
}


def _of_rig(series, rig):
    name, _, labels = series.removesuffix("}").partition("{")
    return f'{name if name == "up" else f"hashrig_{name}"}{{rig="{rig}",{labels}}}'


def _check(alert):
    firing = f'count by (rig) (ALERTS{{alertname="{alert}",alertstate="firing",rig=~"{alert}.*"}})'
    return {"expr": firing, "eval_time": "2h", "exp_samples": [{"labels": f'{{rig="{alert}0"}}', "value": 1}]}


def test_every_rule_fires_and_keeps_quiet(tmp_path):
    groups = yaml.safe_load((SHIPPED / "alerts.yml").read_text())["groups"]
    assert [rule["alert"] for group in groups for rule in group["rules"]] == list(CASES)
    assert all(len(rigs) > 1 for rigs in CASES.values())
    inputs = [
        {"series": _of_rig(series, f"{alert}{number}"), "values": values.strip()}
        for alert, rigs in CASES.items()
        for number, rig in enumerate(rigs)
        for series, values in rig.items()
    ]
    trial = {"interval": "1m", "input_series": inputs, "promql_expr_test": list(map(_check, CASES))}
    file = tmp_path / "trial.yml"
    file.write_text(yaml.safe_dump({"rule_files": [str(SHIPPED / "alerts.yml")], "tests": [trial]}))
    promtool("test", "rules", file)
