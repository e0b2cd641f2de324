"""From a file or from values to a checked config: merge, fill in, validate the shape, resolve the names."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from hashrig.config.document import ConfigError, Fault, Node
from hashrig.config.layers import Layers, Merged
from hashrig.config.model import Config, PoollessConfig
from hashrig.config.references import Filler
from hashrig.config.validation_messages import explain

if TYPE_CHECKING:
    from hashrig.algorithm.registry import Registry


def load_config(path: Path | str, registry: "Registry") -> Config:
    """Reads every file anew. Raises ConfigError."""
    merged = Layers().merged(Path(path))
    config, faults = examine(merged, Filler(merged.root), registry)
    if faults or config is None:
        raise ConfigError.of(faults)
    return config


def config_from_values(values: Mapping[str, object], registry: "Registry") -> Config:
    """One file's keys, with no `extends` or `${...}`. None counts as left out. Raises ConfigError."""
    return validate(Node.of(values), registry)


def load_for_ranking(path: Path | None, profit: Mapping[str, object], registry: "Registry") -> Config:
    """A config that needs no pool, with these keys laid over its `profit` section. Raises ConfigError."""
    if path is None:
        return validate(Node.of({"profit": profit}), registry, PoollessConfig)
    merged = Layers().merged(path)
    filler = Filler(merged.root)
    if profit:
        section = filler.root.keys.get("profit", Node({}))
        section = replace(section, value=section.keys | Node.of(profit).keys)
        filler.root = replace(filler.root, value=filler.root.keys | {"profit": section})
    config, faults = examine(merged, filler, registry, PoollessConfig)
    if faults or config is None:
        raise ConfigError.of(faults)
    return config


def examine(
    merged: Merged, filler: Filler, registry: "Registry", model: type[Config] = Config
) -> tuple[Config | None, list[Fault]]:
    """Every fault, except those that only follow from a value that could not be filled in."""
    faults = [*merged.faults, *filler.faults]
    try:
        return validate(filler.root, registry, model), faults
    except ConfigError as error:
        return None, faults + [fault for fault in error.faults if not filler.explains(fault)]


def validate(root: Node, registry: "Registry", model: type[Config] = Config) -> Config:
    from hashrig.config.resolving import resolve  # `fleet status` starts without the plugin machinery.

    try:
        config = model.model_validate(root.plain())
    except ValidationError as error:
        raise root.error(explain(error, Config)) from None
    return resolve(config, root, registry).with_source(root)
