"""A report in cgminer's terms."""

from hashrig.monitor.books import Account
from hashrig.monitor.observer import Report
from hashrig.monitor.status import Device, Shares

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
    status, totals, account = report.status, report.status.totals, report.books.total
    hashes = sum(device.hashes for device in status.devices)
    return [
        {
            "Elapsed": int(status.uptime),
            **_rates(sum(d.average_rate for d in status.devices), sum(d.rate for d in status.devices)),
            **{f"MHS {minutes}m": _mega(rate) for minutes, rate in report.rates_by_minutes.items()},
            "Found Blocks": sum(pool.shares.accepted for pool in status.pools if pool.solo),
            "Getworks": sum(pool.jobs for pool in status.pools),
            **_shares(totals.shares, account),
            **_work(totals.shares, account, totals.hardware_errors, hashes, status.uptime),
            **_losses(totals.shares),
            **dict.fromkeys(_UNCOUNTED + _UNCOUNTED_OF_RIG, 0),
        }
    ]


def devs(report: Report) -> list[Row]:
    return [_device(report, place, device) for place, device in enumerate(report.status.devices)]


def _device(report: Report, place: int, device: Device) -> Row:
    status, sensors, account = report.status, device.sensors, report.books.devices[device.id]
    stalled = any(p.code == "device_stalled" and p.device == device.id for p in status.health.problems)
    places = {pool.name: index for index, pool in enumerate(status.pools)}
    return {
        "GPU": place,
        "Name": device.name,
        "Enabled": "N" if device.state == "paused" else "Y",
        "Status": "Sick" if stalled else _DEVICE_STATES.get(device.state, "Alive"),
        "Temperature": float(sensors.temperature or 0),
        "Fan Percent": round(sensors.fan_percent or 0),
        "GPU Clock": round(sensors.core_mhz or 0),
        "Memory Clock": round(sensors.memory_mhz or 0),
        **_rates(device.average_rate, device.rate),
        **_shares(device.shares, account),
        **_work(device.shares, account, device.hardware_errors, device.hashes, status.uptime),
        **_last_share(account),
        "Last Share Pool": places.get(account.last_pool, -1),
        "Last Valid Work": int(account.last_accepted or 0),
        "Diff1 Work": sum(account.difficulty.values()),
        "Device Elapsed": int(status.uptime),
        "Intensity": "D",
        **dict.fromkeys(_UNCOUNTED_OF_DEVICE, 0),
    }


def pools(report: Report) -> list[Row]:
    rows: list[Row] = []
    for place, pool in enumerate(report.status.pools):
        account, (scheme, _, server) = report.books.pools[pool.name], pool.url.partition("://")
        stratum = scheme not in ("http", "https", "getwork")
        rows.append(
            {
                "POOL": place,
                "Name": pool.name,
                "URL": pool.url,
                "Status": "Dead" if pool.state == "down" else "Alive",
                "Priority": place,
                "Quota": 1,
                "Long Poll": "N",
                "User": pool.user,
                "Algorithm": pool.algorithm,
                "Getworks": pool.jobs,
                **_shares(pool.shares, account),
                **_losses(pool.shares),
                **_last_share(account),
                "Diff1 Shares": sum(account.difficulty.values()),
                "Work Difficulty": pool.difficulty or 0.0,
                "Has Stratum": stratum,
                "Stratum Active": stratum and pool.devices > 0,
                "Stratum URL": server.rpartition(":")[0] if stratum else "",
                "Stratum Difficulty": pool.difficulty or 0.0 if stratum else 0.0,
                "Has GBT": pool.solo,
                **dict.fromkeys(_UNCOUNTED, 0),
            }
        )
    return rows


def _mega(amount: float) -> float:
    return round(amount / 1e6, 4)


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 4) if whole else 0.0


def _settled(shares: Shares) -> int:
    return shares.accepted + shares.rejected + shares.dropped


def _rates(average: float, recent: float) -> Row:
    return {
        "MHS av": _mega(average),
        "MHS 5s": _mega(recent),
        "KHS av": round(average / 1e3, 3),
        "KHS 5s": round(recent / 1e3, 3),
    }


def _shares(shares: Shares, account: Account) -> Row:
    return {
        "Accepted": shares.accepted,
        "Rejected": shares.rejected,
        "Stale": shares.dropped,
        "Difficulty Accepted": account.difficulty["accepted"],
        "Difficulty Rejected": account.difficulty["rejected"],
        "Difficulty Stale": account.difficulty["dropped"],
    }


def _work(shares: Shares, account: Account, errors: int, hashes: int, uptime: float) -> Row:
    minutes = max(uptime, 1) / 60
    return {
        "Hardware Errors": errors,
        "Utility": round(shares.accepted / minutes, 2),
        "Work Utility": round(sum(account.difficulty.values()) / minutes, 4),
        "Total MH": _mega(hashes),
        "Device Hardware%": _percent(errors, errors + _settled(shares)),
        "Device Rejected%": _percent(shares.rejected, _settled(shares)),
    }


def _losses(shares: Shares) -> Row:
    settled = _settled(shares)
    return {
        "Pool Rejected%": _percent(shares.rejected, settled),
        "Pool Stale%": _percent(shares.dropped, settled),
    }


def _last_share(account: Account) -> Row:
    return {
        "Last Share Time": int(account.last_accepted or 0),
        "Last Share Difficulty": account.last_difficulty,
    }
