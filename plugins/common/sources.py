"""Reads a plugin's own files."""

import re
from functools import cache
from importlib.resources import files

from hashrig.algorithm import KnownAnswer, read_vectors
from hashrig.algorithm.vectors import VectorParser

_INCLUDE = re.compile(r'^#include "([\w.-]+)"[ \t]*$', re.MULTILINE)


@cache
def kernel_source(package: str, name: str = "kernel.cl") -> str:
    """A package's OpenCL file. Each `#include "x.cl"` is filled in once, from there or from `common`."""
    seen: set[str] = set()

    def read(file: str) -> str:
        if file in seen:
            return ""
        seen.add(file)
        own = files(package) / file
        text = (own if own.is_file() else files("hashrig_plugins.common") / file).read_text(encoding="utf-8")

        def include(line: re.Match[str]) -> str:
            after = text.count("\n", 0, line.end()) + 2
            return f'{read(line[1])}\n#line {after} "{file}"'

        return f'#line 1 "{file}"\n{_INCLUDE.sub(include, text)}'

    return read(name)


def known_answers(
    package: str, name: str = "vectors.json", parse: VectorParser | None = None
) -> tuple[KnownAnswer, ...]:
    return read_vectors(files(package) / name, parse)[1]
