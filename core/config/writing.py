"""Writes a config as YAML, and into a new file."""

import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from hashrig.config.document import ConfigError
from hashrig.text import printable


def example() -> str:
    return files("hashrig.config").joinpath("example.yaml").read_text(encoding="utf-8")


def to_yaml(values: Mapping[str, object]) -> str:
    """Plain ASCII, so that it is safe on any terminal and survives any shell's redirection."""
    return yaml.safe_dump(dict(values), sort_keys=False, width=10_000)


def literal_yaml(values: Mapping[str, object]) -> str:
    """For values from outside, in which `${` is plain text and starts no reference."""

    def escaped(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: escaped(item) for key, item in value.items()}
        if isinstance(value, list):
            return [escaped(item) for item in value]
        return value.replace("${", "$${") if isinstance(value, str) else value

    return to_yaml(escaped(values))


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
