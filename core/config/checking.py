"""Checks one rig or a whole fleet, and reports each mistake once."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from hashrig.algorithm.registry import Registry
from hashrig.config.document import ConfigError, Fault
from hashrig.config.fleet import classify_files, known_name, nameless
from hashrig.config.layers import Layers
from hashrig.config.loading import examine
from hashrig.config.model import Config
from hashrig.config.references import RIG, Filler
from hashrig.text import printable


@dataclass
class CheckReport:
    configs: dict[Path, Config | None] = field(default_factory=dict)
    """By rig file. A config may hold placeholders for absent secrets, so it is not fit to mine with."""
    faults: dict[Fault, list[Path]] = field(default_factory=dict)
    """Each fault, with the rigs that have it."""
    unchecked: dict[Fault, list[Path]] = field(default_factory=dict)
    """The variables and files that this machine lacks, under `--no-secrets`."""
    others: list[Path] = field(default_factory=list)
    """Files that were not taken for a rig or a layer."""

    @property
    def failed(self) -> set[Path]:
        return {file for files in self.faults.values() for file in files}


def check(path: Path, registry: Registry, secrets: bool = True) -> CheckReport:
    """`path` is a rig's file or a fleet's folder. Raises ConfigError only if the folder has no rigs."""
    layers, report, fleet = Layers(), CheckReport(), path.is_dir()
    files = [path]
    if fleet:
        found = classify_files(path, layers)
        files, report.others = found.rigs, found.others
    read: dict[Path, str] = {}
    names: dict[str, Path] = {}
    alike: dict[object, dict[Path, Fault]] = defaultdict(dict)
    for file in files:
        try:
            merged = layers.merged(file)
        except ConfigError as error:
            report.configs[file], faults = None, list(error.faults)
        else:
            filler = Filler(merged.root, files=read)
            report.configs[file], faults = examine(merged, filler, registry)
            if fleet:
                faults += nameless(merged)
            if (name := known_name(filler)) and (first := names.setdefault(name.lower(), file)) != file:
                message = f"'{printable(name)}' is the name of {printable(first)} too; give each rig its own"
                faults.append(filler.root.fault((RIG,), message))
        for fault in faults:
            # One line of a base file can be pools[0] of one rig and pools[1] of another.
            alike[fault.origin, fault.path[-1:], fault.message].setdefault(file, fault)
    for cases in alike.values():
        fault = next(iter(cases.values()))
        (report.unchecked if fault.absent and not secrets else report.faults)[fault] = list(cases)
    return report
