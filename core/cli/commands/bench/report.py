"""The results of `hashrig bench`, as tables or JSON."""

from dataclasses import asdict

from hashrig.cli.output import print_json, print_table
from hashrig.cli.trials import describe, device_label
from hashrig.devices.info import DeviceInfo
from hashrig.devices.trials.benchmark import Benchmark
from hashrig.devices.trials.ceilings import Ceilings
from hashrig.devices.trials.trial import Trial
from hashrig.devices.trials.tuner import spell
from hashrig.text import format_bytes, format_rate, printable

_Row = dict[str, object]


class BenchReport:
    def __init__(self) -> None:
        self.failures: list[str] = []
        self._ceilings: dict[str, Ceilings] = {}
        self._json: dict[str, list[_Row]] = {"results": [], "ceilings": []}
        self._tables: dict[str, list[_Row]] = {"rates": [], "confirmations": [], "ceilings": []}

    def add_ceilings(self, device: DeviceInfo, found: Ceilings | str) -> None:
        """A string is the reason for a failure."""
        if isinstance(found, str):
            self.failures.append(f"the ceilings of {device_label(device)}: {found}")
            self._json["ceilings"].append({"device": device.id, "error": found})
            return
        self._ceilings[device.id] = found
        self._json["ceilings"].append({"device": device.id, **asdict(found), "error": None})
        self._tables["ceilings"].append(
            {
                "Device": device_label(device),
                "Logic and shift": _operations(found.logic_ops),
                "Multiply-add": _operations(found.multiply_add_ops),
                "Both": _operations(found.combined_ops),
                "Random reads": f"{found.random_read_bytes / 1e9:.4g} GB/s",
                "Over": format_bytes(found.buffer_bytes),
            }
        )

    def add(self, trial: Trial, result: Benchmark | str) -> None:
        """A string is the reason for a failure. A rate that the hits contradict counts as a failure."""
        error = result if isinstance(result, str) else result.confirmation and result.confirmation.fault
        document = describe(trial) | {"error": error}
        names: _Row = {"Device": device_label(trial.device), "Algorithm": trial.label}
        row = names | {"Rate": "failed"}
        if error:
            self.failures.append(f"{trial.label} on {device_label(trial.device)}: {error}")
        if isinstance(result, Benchmark):
            if not error:
                self._add_rate(trial, result, document, row)
            if confirmation := result.confirmation:
                unit = trial.algorithm.format.unit
                document["confirmation"] = asdict(confirmation) | {"deviation": confirmation.deviation}
                self._tables["confirmations"].append(
                    names
                    | {
                        "Hits": f"{confirmation.hits:,}",
                        "Checked on the host": confirmation.checked_on_host,
                        "Counted": format_rate(confirmation.counted_rate, unit),
                        "Implied": format_rate(confirmation.implied_rate, unit),
                        "Apart": f"{confirmation.deviation:+.2%}",
                    }
                )
        self._json["results"].append(document)
        self._tables["rates"].append(row)

    def _add_rate(self, trial: Trial, result: Benchmark, document: _Row, row: _Row) -> None:
        speed, cost, ceilings = result.speed, trial.algorithm.cost, self._ceilings.get(trial.device.id)
        unit = trial.algorithm.format.unit
        efficiency = speed.rate / speed.watts if speed.watts else None
        shares = ceilings.shares(cost, speed.rate, trial.version_rolling) if cost and ceilings else None
        document |= asdict(speed) | {
            "spread": speed.spread,
            "hashes_per_joule": efficiency,
            "tuning": result.tuning,
            "epoch": trial.epoch if result.dataset_bytes else None,
            "dataset_bytes": result.dataset_bytes,
            "dataset_seconds": result.dataset_seconds,
            "ceiling_shares": shares,
        }
        row |= {
            "Rate": format_rate(speed.rate, unit),
            "Spread": f"{speed.spread:.1%}",
            "Watts": speed.watts and f"{speed.watts:.0f}",
            "Per joule": efficiency and format_rate(efficiency, unit).replace("/s", "/J"),
            "Tuning": spell(result.tuning),
        }
        if result.dataset_bytes:
            built = f" in {result.dataset_seconds:.2f} s" if result.dataset_seconds else ""
            which = "small" if trial.small else f"epoch {trial.epoch}"
            row["Dataset"] = f"{which}, {format_bytes(result.dataset_bytes)}{built}"
        if shares:
            limit = max(shares, key=shares.__getitem__)
            row["Of its limit"] = f"{shares[limit]:.1%} ({limit.replace('_', ' ')})"

    def show(self, as_json: bool) -> None:
        if as_json:
            print_json({"ok": not self.failures, **self._json})
            return
        for index, rows in enumerate(filter(None, self._tables.values())):
            print("\n" if index else "", end="")
            columns = sorted(dict.fromkeys(key for row in rows for key in row), key="Tuning".__eq__)
            print_table(columns, ([row.get(column) for column in columns] for row in rows))
        for failure in self.failures:
            print(f"failed: {printable(failure, 1000)}")


def _operations(rate: float) -> str:
    return format_rate(rate).replace("H/s", " op/s").replace("  ", " ")
