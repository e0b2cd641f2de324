"""Checks a well-formed config against the installed plugins and the disk, and makes its names canonical."""

import os
import shutil
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from pydantic import ValidationError

from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import Registry, UnknownAlgorithm
from hashrig.config.document import Blank, ConfigError, Fault, KeyPath, Node
from hashrig.config.model import Config
from hashrig.config.resolving_profit import resolve_profit
from hashrig.config.sections.clocks import Clocks
from hashrig.config.sections.device import OPTION_KEYS, DeviceEntry
from hashrig.config.sections.hooks import EVENTS, HooksConfig
from hashrig.config.sections.log import LogConfig
from hashrig.config.sections.pool import PoolConfig
from hashrig.config.sections.profit import ProfitConfig
from hashrig.config.validation_messages import SECTION_EXPECTED, Problem, explain
from hashrig.text import printable, suggestion


@runtime_checkable
class _Dialect(Protocol):
    """What is needed here of `hashrig.pools.Dialect`, which lives a layer above."""

    @property
    def name(self) -> str: ...
    @property
    def families(self) -> tuple[str, ...]: ...
    @property
    def http(self) -> bool: ...


def resolve(config: Config, root: Node, registry: Registry) -> Config:
    """Raises ConfigError with every problem found."""
    resolver = _Resolver(root, registry)
    pools = tuple(resolver.pool(("pools", i), pool) for i, pool in enumerate(config.pools))
    mined = sorted({pool.algorithm for pool in pools} or registry.algorithms)
    algorithms = resolver.settings(config.algorithms)
    devices = tuple(resolver.device(("devices", i), entry, mined) for i, entry in enumerate(config.devices))
    config = config.model_copy(
        update={"pools": pools, "hooks": config.hooks and resolver.hooks(config.hooks)}
    )
    profit, log = resolver.profit(config), config.log and resolver.log(config.log)
    if faults := [root.fault(*problem) for problem in resolver.problems] + resolver.unreadable:
        raise ConfigError.of(faults)
    return config.model_copy(
        update={"profit": profit, "devices": devices, "algorithms": algorithms, "log": log}
    )


class _Resolver:
    def __init__(self, root: Node, registry: Registry) -> None:
        self._root, self._registry = root, registry
        self.problems: list[Problem] = []
        self.unreadable: list[Fault] = []

    def _refuse(self, path: KeyPath, message: str) -> None:
        self.problems.append((path, message))

    def _algorithm(self, path: KeyPath, name: str) -> Algorithm | None:
        try:
            return self._registry.algorithm(name)
        except UnknownAlgorithm as error:
            self._refuse(path, str(error))
            return None

    def _file(self, path: KeyPath, file: Path, must_exist: bool = True) -> Path:
        """A relative name starts at the folder of the config file that holds it."""
        origin, elsewhere = self._root.origin_of(path), file.is_absolute()
        file = (origin.file.parent / file if origin else file).absolute()
        if must_exist:
            try:
                file.open("rb").close()
            except OSError as error:
                message = f"cannot read {printable(file)}: {error.strerror}"
                self.unreadable.append(self._root.fault(path, message, absent=elsewhere))
        return file

    def profit(self, config: Config) -> ProfitConfig | None:
        return resolve_profit(config, self._registry, self._refuse, partial(self._file, must_exist=False))

    def log(self, log: LogConfig) -> LogConfig:
        return log.model_copy(update={"file": self._file(("log", "file"), log.file, must_exist=False)})

    def hooks(self, hooks: HooksConfig) -> HooksConfig:
        """A program is looked for on the PATH, and then as a file."""
        commands = {}
        for event in EVENTS:
            if words := getattr(hooks, event):
                path, name = ("hooks", event), os.path.expanduser(words[0])  # noqa: PTH111
                on_path = Path(name).name == name and shutil.which(name)
                if program := on_path or shutil.which(self._file(path, Path(name), must_exist=False)):
                    commands[event] = (str(program), *words[1:])
                else:
                    message = f"cannot run {printable(name)}: it is not there, or is not executable"
                    self.unreadable.append(self._root.fault(path, message, absent=True))
        return hooks.model_copy(update=commands)

    def pool(self, path: KeyPath, pool: PoolConfig) -> PoolConfig:
        changes: dict[str, object] = {}
        if algorithm := self._algorithm((*path, "algorithm"), pool.algorithm):
            changes["algorithm"] = algorithm.name
            if fault := self._dialect_fault(pool, algorithm):
                self._refuse((*path, "url" if pool.address.dialect else "dialect"), fault)
        if pool.tls_ca_file:
            changes["tls_ca_file"] = self._file((*path, "tls_ca_file"), pool.tls_ca_file)
        if pool.cookie_file:  # A node writes it only while it runs.
            changes["cookie_file"] = self._file((*path, "cookie_file"), pool.cookie_file, must_exist=False)
        return pool.model_copy(update=changes)

    def _dialect_fault(self, pool: PoolConfig, algorithm: Algorithm) -> str | None:
        name = pool.dialect
        if name is None:
            return None
        kind: Any = _Dialect
        known: dict[str, _Dialect] = self._registry.collect("hashrig_dialects", kind)
        if name not in known:
            return f"unknown dialect '{printable(name)}'; {suggestion(name, known)}"
        if algorithm.format.family not in known[name].families:
            if pool.address.dialect:
                return (
                    f"{pool.address.scheme}:// is ethminer's name for {name}, which cannot carry "
                    f"{algorithm.name}; use stratum+tcp:// or stratum+ssl:// (there is no Stratum V2)"
                )
            return f"{name} cannot carry {algorithm.name}"
        if known[name].http != pool.address.http:
            return f"{name} needs {'a stratum+tcp://' if pool.address.http else 'an http://'} url"
        return None

    def _by_algorithm(
        self, path: KeyPath, sections: Mapping[str, Any]
    ) -> Iterator[tuple[KeyPath, Algorithm, dict[str, Any]]]:
        seen = set()
        for name, values in sections.items():
            here = (*path, name)
            algorithm = self._algorithm(here, name)
            if algorithm is None or values is None or isinstance(values, Blank):
                continue
            if algorithm.name in seen:
                self._refuse(here, f"duplicate key: {algorithm.name} already has a section here")
            elif isinstance(values, dict):
                yield here, algorithm, values
            else:
                self._refuse(here, SECTION_EXPECTED)
            seen.add(algorithm.name)

    def settings(self, sections: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        resolved = {}
        for path, algorithm, values in self._by_algorithm(("algorithms",), sections):
            resolved[algorithm.name] = values
            if algorithm.settings:
                self._check_settings(path, algorithm, algorithm.settings.model, values)
            elif values:
                self._refuse(
                    path, f"{algorithm.name} has no settings; kernel options go under devices: tuning"
                )
        return resolved

    def _check_settings(
        self, path: KeyPath, algorithm: Algorithm, model: Any, values: dict[str, Any]
    ) -> None:
        """Unknown keys are refused here, since a plugin's model may ignore them."""
        known = {field.alias or name for name, field in model.model_fields.items()}
        for key in values.keys() - known:
            self._refuse((*path, key), f"unknown key; {suggestion(key, known)}")
        try:
            self._registry.algorithm(algorithm.name, {key: values[key] for key in values.keys() & known})
        except ValidationError as error:
            self.problems += explain(error, model, path)
        except ValueError as error:
            self._refuse(path, printable(error))

    def device(self, path: KeyPath, entry: DeviceEntry, mined: list[str]) -> DeviceEntry:
        changes: dict[str, object] = {}
        if entry.algorithm:
            algorithm = self._algorithm((*path, "algorithm"), entry.algorithm)
            if algorithm is None:
                return entry
            # A pool's misspelt algorithm is named already, and may be this one.
            if algorithm.name not in mined and all(name in self._registry.algorithms for name in mined):
                self._refuse((*path, "algorithm"), f"no pool mines {algorithm.name}; add one under pools")
            changes["algorithm"], mined = algorithm.name, [algorithm.name]
        if entry.kernel:
            changes["kernel"] = self._file((*path, "kernel"), entry.kernel)
            if len(mined) > 1:
                self._refuse(
                    (*path, "kernel"), "a kernel is for one algorithm; give this entry its algorithm"
                )
        if entry.clocks:
            changes["clocks"] = self._clocks((*path, "clocks"), entry.clocks)
        if entry.tuning:
            changes["tuning"] = tuning = self._tuning((*path, "tuning"), entry.tuning, mined)
            for key, option in OPTION_KEYS.items():
                if getattr(entry, key) and any(option in options for options in tuning.values()):
                    self._refuse(
                        (*path, key), f"is another name for the option {option}; remove one of the two"
                    )
        return entry.model_copy(update=changes)

    def _clocks(self, path: KeyPath, clocks: Clocks) -> Clocks:
        values = clocks.model_dump(exclude_none=True)
        sections = {name: values.pop(name) for name in clocks.by_algorithm}
        values |= {algorithm.name: own for _, algorithm, own in self._by_algorithm(path, sections)}
        return Clocks.model_validate(values)

    def _tuning(
        self, path: KeyPath, tuning: dict[str, Any], mined: list[str]
    ) -> dict[str, dict[str, int | str]]:
        if any(isinstance(value, dict) for value in tuning.values()):
            sections = list(self._by_algorithm(path, tuning))
        elif len(mined) > 1:
            advice = (
                f"put the options under '{printable(mined[0])}:' or another, or give this entry its algorithm"
            )
            self._refuse(path, f"the pools mine several algorithms; {advice}")
            sections = []
        else:
            algorithm = self._registry.algorithms.get(mined[0].lower())
            sections = [(path, algorithm, tuning)] if algorithm else []
        return {
            algorithm.name: self._options(here, algorithm, values) for here, algorithm, values in sections
        }

    def _options(self, path: KeyPath, algorithm: Algorithm, values: dict[str, Any]) -> dict[str, int | str]:
        options: dict[str, int | str] = {}
        for name, value in values.items():
            try:
                options |= algorithm.parse_tuning({name: value})
            except ValueError as error:
                self._refuse((*path, name), str(error))
        return options
