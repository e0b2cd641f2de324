"""Writes a new plugin's package from scaffold.yaml."""

import re
import shutil
from importlib.metadata import entry_points
from importlib.resources import files
from pathlib import Path
from string import Template

import yaml

from hashrig.algorithm.registry import UnknownAlgorithm, installed_plugins
from hashrig.errors import HashrigError
from hashrig.text import printable

_NAME = re.compile(r"[a-z0-9]+([-_][a-z0-9]+)*", re.ASCII | re.IGNORECASE)
_LONGEST_NAME = 40


def write_plugin(name: str, folder: Path) -> str:
    """Returns the algorithm's name, which is in lower case. Overwrites nothing."""
    if len(name) > _LONGEST_NAME or not _NAME.fullmatch(name):
        raise HashrigError(
            f"'{printable(name, 80)}' cannot name a plugin: "
            f"use up to {_LONGEST_NAME} letters and digits, with - or _ between them"
        )
    name = name.lower()
    words = {"name": name, "package": f"hashrig_{name.replace('-', '_')}"}
    if folder.exists() or folder.is_symlink():
        raise HashrigError(f"{folder} already exists")
    if _taken(name, words["package"]):
        raise HashrigError(f"the name '{name}' is taken; see `hashrig plugin list`")
    templates = yaml.safe_load(files("hashrig.testing").joinpath("scaffold.yaml").read_text(encoding="utf-8"))
    made = False
    try:
        folder.mkdir()
        made = True
        for path, text in templates.items():
            file = folder / Template(path).substitute(words)
            file.parent.mkdir(exist_ok=True)
            file.write_text(Template(text).substitute(words), encoding="utf-8")
    except OSError as error:
        if made:
            shutil.rmtree(folder, ignore_errors=True)
        raise HashrigError(f"cannot write {folder}: {error.strerror}") from error
    return name


def _taken(name: str, package: str) -> bool:
    try:
        installed_plugins().algorithm(name)
    except UnknownAlgorithm:
        return any(name == p.name or package == p.module.split(".")[0] for p in entry_points(group="hashrig"))
    return True
