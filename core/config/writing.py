"""Configs on their way out: as YAML, as a JSON Schema, and into a new file."""

import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from hashrig.algorithm.registry import Registry
from hashrig.config.document import ConfigError
from hashrig.config.model import Config
from hashrig.text import printable


def example() -> str:
    return files("hashrig.config").joinpath("example.yaml").read_text(encoding="utf-8")


def to_yaml(values: Mapping[str, object]) -> str:
    """Plain ASCII, so that it is safe on any terminal and survives any shell's redirection."""
    return yaml.safe_dump(dict(values), sort_keys=False, width=10_000)


def shown_values(config: Config, registry: Registry) -> dict[str, Any]:
    """Every value that applies, defaults included and secrets hidden."""
    values = config.model_dump(mode="json", by_alias=True, exclude_none=True)
    for name, given in config.algorithms.items():
        if settings := registry.algorithm(name).settings:
            values["algorithms"][name] = settings.model.model_validate(given).model_dump(
                mode="json", by_alias=True
            )
    for section in (values, *values["pools"], *values["devices"]):
        for key in [key for key, value in section.items() if value in ([], {})]:
            del section[key]
    return values


def json_schema(registry: Registry) -> dict[str, Any]:
    """With the algorithms that are installed here, and their settings."""
    schema = Config.model_json_schema()
    sections, definitions = schema["properties"], schema["$defs"]
    sections["devices"]["items"] = {"anyOf": [sections["devices"]["items"], {"type": ["string", "integer"]}]}
    for owner, key in (
        (sections, "pools"),
        (sections, "devices"),
        (definitions["ProfitConfig"]["properties"], "feeds"),
        (definitions["PoolConfig"]["properties"], "reconnect_hosts"),
    ):
        items = owner[key]["items"]
        alternatives = [{"type": "array", "items": items}, items]
        owner[key] = {"description": owner[key]["description"], "anyOf": alternatives}
    for name in ("PoolConfig", "DeviceEntry"):
        definitions[name]["properties"]["algorithm"]["examples"] = sorted(registry.algorithms)
    sections["algorithms"]["properties"] = settings = {}
    for name, algorithm in registry.algorithms.items():
        if algorithm.settings:
            settings[name] = algorithm.settings.model.model_json_schema(
                ref_template=f"#/$defs/{name}.{{model}}"
            )
            definitions |= {f"{name}.{key}": value for key, value in settings[name].pop("$defs", {}).items()}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def write_new(path: Path, text: str) -> None:
    """Never replaces a file. Only the owner may read the new one, since it will hold passwords."""
    try:
        handle = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)
        try:
            with os.fdopen(handle, "w", encoding="utf-8") as file:
                file.write(text)
        except OSError:
            path.unlink(missing_ok=True)
            raise
    except FileExistsError:
        raise ConfigError(
            f"{printable(path)} already exists, and is left as it is; give another name"
        ) from None
    except OSError as error:
        raise ConfigError(f"{printable(path)}: cannot write it: {error.strerror}") from None
