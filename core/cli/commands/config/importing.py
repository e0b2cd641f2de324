"""Tells what `hashrig config import` was given: a JSON config, a start script or a command line."""

import os
import re
from pathlib import Path

from hashrig.algorithm.registry import installed_plugins
from hashrig.config import config_from_values
from hashrig.config.importers import script
from hashrig.config.importers.command_line import import_flags
from hashrig.config.importers.imported import Imported
from hashrig.config.importers.miner_flags import Flag, FlagError, read_flags
from hashrig.config.importers.sgminer import import_config
from hashrig.config.reading import read_text
from hashrig.errors import HashrigError
from hashrig.text import printable


def import_source(source: str, algorithm: str | None) -> Imported:
    if not os.path.exists(source) and re.search(r"(^|\s)\W{1,2}\w+[\s=]", source):  # noqa: PTH110 (it never raises)
        return import_words(script.words_of(source), algorithm)
    text = read_text(Path(source))
    if not text.strip() or re.match(
        r'(?s)\s*(```\w*\s*|//[^\n]*\s*|/\*.*?\*/\s*)?[{\["](?!.{0,200}\.exe")', text
    ):
        return import_config(Path(source), installed_plugins(), algorithm, text)
    try:
        return import_words(script.words_of(text), algorithm)
    except HashrigError as error:
        raise HashrigError(f"{printable(source)}: {error}") from None


def import_words(words: list[str], algorithm: str | None = None) -> Imported:
    line = read_flags(words, own=("--seconds", "--log-format", "--log-level"))
    own = [word for word in line.own if word.startswith("--")]
    if len(line.own) > 2 * len(own):
        raise FlagError(
            "a word of the command line belongs to no flag; put a value that holds spaces in quotes"
        )
    line.passed_over += [f"{flag}: give it to `hashrig run`" for flag in own]
    if algorithm and not any(flag.key in ("algorithm", "coin") for flag in line.flags):
        line.flags.append(Flag("--algorithm", "algorithm", algorithm))
    imported = import_flags(line, installed_plugins())
    config_from_values(imported.values, installed_plugins())
    return imported
