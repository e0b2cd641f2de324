"""Finds plugins, one entry point at a time, so that a broken one is named and stops nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Protocol, TypeVar

import pluggy

from hashrig.algorithm import hooks
from hashrig.algorithm.record import Algorithm
from hashrig.errors import HashrigError
from hashrig.text import printable, suggestion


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

    def algorithm(self, name: str, settings: Mapping[str, object] | None = None) -> Algorithm:
        """The algorithm with this name or alias, in any letter case, with `settings` applied.

        Raises UnknownAlgorithm, or pydantic's ValidationError for bad settings.
        """
        found = self._names.get(name.strip().lower())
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
