"""Finds plugins, one entry point at a time, so that a broken one is named and stops nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import EntryPoint, entry_points
from typing import Protocol, TypeVar

import pluggy

from hashrig.algorithm import hooks
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import WorkFormat
from hashrig.errors import HashrigError
from hashrig.text import name_key, printable, suggestion


class _Named(Protocol):
    @property
    def name(self) -> str: ...


_Record = TypeVar("_Record", bound=_Named)


class UnknownAlgorithm(HashrigError):
    pass


@dataclass(frozen=True)
class PluginProblem:
    plugin: str
    reason: str


class Registry:
    def __init__(self, points: Iterable[EntryPoint] | None = None) -> None:
        self._manager = pluggy.PluginManager("hashrig")
        self._manager.add_hookspecs(hooks)
        self.problems: list[PluginProblem] = []
        self.origins: dict[str, str] = {}
        """The plugin that brought each record, by the record's name."""
        found = entry_points(group="hashrig") if points is None else points
        # Built-in plugins load first, so that no outside one can take their names.
        for point in sorted(found, key=lambda p: (p.dist is None or p.dist.name != "hashrig", p.name)):
            self._load(point)
        self.algorithms = self.collect("hashrig_algorithms", Algorithm)
        self._names = {
            alias.lower(): a for a in reversed(self.algorithms.values()) for alias in a.aliases
        } | self.algorithms
        self._by_key = {name_key(name): a for name, a in reversed(self._names.items())}

    def _load(self, point: EntryPoint) -> None:
        try:
            module = point.load()
            version = getattr(module, "HASHRIG_API", None)
            if version == hooks.API_VERSION:
                self._manager.register(module, point.name)
            else:
                self._report(point.name, f"its HASHRIG_API is {version!r}, not {hooks.API_VERSION}")
        except (Exception, SystemExit) as error:
            self._report(point.name, f"failed to load: {type(error).__name__}: {error}")

    def _report(self, plugin: str, reason: str) -> None:
        problem = PluginProblem(printable(plugin), printable(reason))
        if problem not in self.problems:
            self.problems.append(problem)

    def collect(self, hook: str, kind: type[_Record]) -> dict[str, _Record]:
        """What every plugin registers through `hook`, by lower-case name."""
        records: dict[str, _Record] = {}
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            plugin = implementation.plugin_name
            try:
                offered = list(implementation.function())
            except (Exception, SystemExit) as error:
                self._report(plugin, f"{hook} failed: {type(error).__name__}: {error}")
                continue
            for record in offered:
                if not isinstance(record, kind):
                    self._report(plugin, f"{hook} gave a {type(record).__name__}, not a {kind.__name__}")
                elif not isinstance(record.name, str) or not record.name:
                    self._report(plugin, f"{hook} gave a {kind.__name__} with no name")
                elif (name := record.name.lower()) in records:
                    self._report(plugin, f"repeats the name '{name}' of the plugin '{self.origins[name]}'")
                else:
                    records[name] = record
                    self.origins[name] = plugin
        return records

    def _by_ticker(self, ticker: str) -> Algorithm | None:
        using = [a for a in self.algorithms.values() if ticker in map(str.lower, a.tickers)]
        if len(using) > 1:
            choices = " or ".join(f"{algorithm.name} ({algorithm.summary})" for algorithm in using)
            raise UnknownAlgorithm(
                f"the ticker {ticker.upper()} is ambiguous; write the algorithm: {choices}"
            )
        return using[0] if using else None

    def algorithm(self, name: str, settings: Mapping[str, object] | None = None) -> Algorithm:
        """The algorithm with this name, alias or ticker, however it is punctuated, with `settings` applied.

        Raises UnknownAlgorithm, or pydantic's ValidationError for bad settings.
        """
        word = name.strip().lower()
        found = self._names.get(word) or self._by_key.get(name_key(name)) or self._by_ticker(word)
        if found is None:
            broken = "".join(f" (plugin '{p.plugin}': {p.reason})" for p in self.problems)
            raise UnknownAlgorithm(
                f"unknown algorithm '{printable(name)}'; {suggestion(name, self.algorithms)}{broken}"
            )
        if not settings:
            return found
        if found.settings is None:
            raise HashrigError(f"{found.name} has no settings")
        return found.settings.apply(found.settings.model.model_validate(settings))


installed_plugins = cache(Registry)
"""The registry of the installed plugins. Each process loads it once."""


@lru_cache(maxsize=256)
def unit_of(name: str | None) -> str:
    """The symbol of an algorithm's unit of work. It is "H" for no algorithm, and for an unknown one."""
    try:
        return installed_plugins().algorithm(name or "").format.unit
    except UnknownAlgorithm:
        return WorkFormat.unit
