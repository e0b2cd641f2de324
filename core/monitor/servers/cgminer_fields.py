"""Translates a report into the rows of cgminer's replies."""

from hashrig.mining.snapshot import Shares
from hashrig.monitor.status.model import Device, Pool
from hashrig.monitor.status.observer import Report

Row = dict[str, object]

_DEVICE_STATES = {
    "starting": "Initialising",
    "loading": "Initialising",
    "restarting": "Sick",
    "parked": "Dead",
}
# Monitors look these up, and hashrig counts no such thing, so they are zero.
_UNCOUNTED = ("Discarded", "Get Failures", "Remote Failures", "Best Share")
_UNCOUNTED_OF_RIG = ("Local Work", "Network Blocks")
_UNCOUNTED_OF_DEVICE = ("Fan Speed", "GPU Voltage", "GPU Activity", "Powertune", "XIntensity", "RawIntensity")


def version(report: Report) -> list[Row]:
    number = report.status.version
    return [{"CGMiner": number, "API": "3.7", "Miner": f"hashrig {number}", "Name": report.status.rig}]


def summary(report: Report) -> list[Row]:
    status, totals, shares = report.status, report.status.totals, report.snapshot.shares
    hashes = sum(device.hashes for device in status.devices)
    return [
        {
            "Elapsed": int(status.uptime),
            **_rates(sum(d.average_rate for d in status.devices), sum(d.rate for d in status.devices)),
            **{f"MHS {minutes}m": _mega(rate) for minutes, rate in report.rates_by_minutes.items()},
            "Found Blocks": sum(pool.shares.accepted for pool in status.pools if pool.solo),
            "Getworks": sum(pool.jobs for pool in status.pools),
            **_shares(shares),
            **_work(shares, totals.hardware_errors, hashes, status.uptime),
            **_losses(shares),
            **dict.fromkeys(_UNCOUNTED + _UNCOUNTED_OF_RIG, 0),
        }
    ]


def devs(report: Report) -> list[Row]:
    return [_device(report, index, device) for index, device in enumerate(report.status.devices)]


def _device(report: Report, index: int, device: Device) -> Row:
    status, sensors, shares = report.status, device.sensors, report.snapshot.devices[index].shares
    stalled = any(p.code == "device_stalled" and p.device == device.id for p in status.health.problems)
    pool_indexes = {pool.name: number for number, pool in enumerate(status.pools)}
    return {
        "GPU": index,
        "Name": device.name,
        "Enabled": "N" if device.state == "paused" else "Y",
        "Status": "Sick" if stalled else _DEVICE_STATES.get(device.state, "Alive"),
        "Temperature": float(sensors.temperature or 0),
        "Memory Temperature": float(sensors.memory_temperature or 0),
        "Junction Temperature": float(sensors.junction_temperature or 0),
        "Fan Percent": round(sensors.fan_percent or 0),
        "GPU Clock": round(sensors.core_mhz or 0),
        "Memory Clock": round(sensors.memory_mhz or 0),
        **_rates(device.average_rate, device.rate),
        **_shares(shares),
        **_work(shares, device.hardware_errors, device.hashes, status.uptime),
        **_last_share(shares),
        "Last Share Pool": pool_indexes.get(shares.last_pool, -1),
        "Last Valid Work": int(shares.last_accepted or 0),
        "Diff1 Work": sum(shares.difficulty.values()),
        "Device Elapsed": int(status.uptime),
        "Intensity": "D",
        **dict.fromkeys(_UNCOUNTED_OF_DEVICE, 0),
    }


def pools(report: Report) -> list[Row]:
    return [
        _pool(index, pool, report.snapshot.pools[index].shares)
        for index, pool in enumerate(report.status.pools)
    ]


def _pool(index: int, pool: Pool, shares: Shares) -> Row:
    scheme, _, server = pool.url.partition("://")
    stratum = scheme not in ("http", "https", "getwork")
    return {
        "POOL": index,
        "Name": pool.name,
        "URL": pool.url,
        "Status": "Dead" if pool.state == "down" else "Alive",
        "Priority": index,
        "Quota": 1,
        "Long Poll": "N",
        "User": pool.user,
        "Algorithm": pool.algorithm,
        "Getworks": pool.jobs,
        **_shares(shares),
        **_losses(shares),
        **_last_share(shares),
        "Diff1 Shares": sum(shares.difficulty.values()),
        "Work Difficulty": pool.difficulty or 0.0,
        "Has Stratum": stratum,
        "Stratum Active": stratum and pool.devices > 0,
        "Stratum URL": server.rpartition(":")[0] if stratum else "",
        "Stratum Difficulty": pool.difficulty or 0.0 if stratum else 0.0,
        "Has GBT": pool.solo,
        **dict.fromkeys(_UNCOUNTED, 0),
    }


def _mega(amount: float) -> float:
    return round(amount / 1e6, 4)


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 4) if whole else 0.0


def _rates(average: float, recent: float) -> Row:
    return {
        "MHS av": _mega(average),
        "MHS 5s": _mega(recent),
        "KHS av": round(average / 1e3, 3),
        "KHS 5s": round(recent / 1e3, 3),
    }


def _shares(shares: Shares) -> Row:
    return {
        "Accepted": shares.accepted,
        "Rejected": shares.rejected,
        "Stale": shares.dropped,
        "Difficulty Accepted": shares.difficulty.get("accepted", 0.0),
        "Difficulty Rejected": shares.difficulty.get("rejected", 0.0),
        "Difficulty Stale": shares.difficulty.get("dropped", 0.0),
    }


def _work(shares: Shares, errors: int, hashes: int, uptime: float) -> Row:
    minutes = max(uptime, 1) / 60
    return {
        "Hardware Errors": errors,
        "Utility": round(shares.accepted / minutes, 2),
        "Work Utility": round(sum(shares.difficulty.values()) / minutes, 4),
        "Total MH": _mega(hashes),
        "Device Hardware%": _percent(errors, errors + shares.settled),
        "Device Rejected%": _percent(shares.rejected, shares.settled),
    }


def _losses(shares: Shares) -> Row:
    return {
        "Pool Rejected%": _percent(shares.rejected, shares.settled),
        "Pool Stale%": _percent(shares.dropped, shares.settled),
    }


def _last_share(shares: Shares) -> Row:
    return {
        "Last Share Time": int(shares.last_accepted or 0),
        "Last Share Difficulty": shares.last_difficulty,
    }
