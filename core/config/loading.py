"""From a file or from values to a checked config: read, validate the shape, then resolve the names."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from hashrig.algorithm.registry import Registry
from hashrig.config.document import Node
from hashrig.config.model import Config
from hashrig.config.problems import explain
from hashrig.config.reading import read_yaml
from hashrig.config.resolving import resolve


def load_config(path: Path | str, registry: Registry) -> Config:
    """Raises ConfigError."""
    return validate(read_yaml(Path(path)), registry)


def config_from_values(values: Mapping[str, object], registry: Registry) -> Config:
    """The same keys as in a file. A value of None counts as left out. Raises ConfigError."""
    return validate(Node.of(values), registry)


def validate(root: Node, registry: Registry) -> Config:
    try:
        config = Config.model_validate(root.plain())
    except ValidationError as error:
        raise root.error(explain(error, Config)) from None
    return resolve(config, root, registry).with_source(root)
