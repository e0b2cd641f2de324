"""Reads the lists in this folder, and describes today's names, commands and keys in the same form."""

import inspect
import re
from pathlib import Path

import typer.main

from hashrig.cli.main import build_app

_VARIADIC = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def listed(file):
    lines = Path(__file__).with_name(file).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def parameters(function):
    """Such as ["a", "b=", "*", "c="], where "=" marks a parameter that may be left out."""
    words = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        optional = parameter.default is not parameter.empty
        words.append(_VARIADIC.get(parameter.kind, "") + name + "=" * optional)
    return [word for word in words if word != "self"]


def broken_calls(before, now):
    """How a call that suited the parameters `before` can fail with those of `now`."""

    def positional(words):
        end = next((i for i, word in enumerate(words) if word[0] == "*"), len(words))
        return [word.rstrip("=") for word in words[:end]]

    kept = {*now, *(word.rstrip("=") for word in now), "*"}
    problems = [f"{word} is gone or required" for word in before if word not in kept]
    problems += [f"{word} is new and required" for word in now if word.isidentifier() and word not in before]
    if positional(now)[: len(positional(before))] != positional(before):
        problems.append("the order has changed")
    return problems


def has_attribute(kind, name):
    """Whether the class has it, declares it as a field, or sets it in `__init__`."""
    for base in kind.__mro__:
        code = getattr(vars(base).get("__init__"), "__code__", None)
        if name in (*vars(base), *inspect.get_annotations(base), *(code.co_names if code else ())):
            return True
    return False


def commands(command=None, path="hashrig"):
    """Each command's flags, and its positional arguments as <1>, <2> and so on."""
    command = command or typer.main.get_command(build_app())
    words = [word for parameter in command.params for word in parameter.opts]
    flags = [word for word in words if word[0] == "-"]
    found = {path: [*(f"<{n + 1}>" for n in range(len(words) - len(flags))), *flags]}
    for name, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{path} {name}")
    return found


def opencl_names(source):
    """The constants, macros and functions that a file defines, the last two with how many arguments."""
    names = {
        name + (f"({len(given.split(',')) if given[1:-1] else 0})" if given else "")
        for name, given in re.findall(r"^\s*#\s*define (\w+)(\([^)]*\))?", source, re.MULTILINE)
    }
    names |= set(re.findall(r"^__constant [\w ]+ (\w+)\[", source, re.MULTILINE))
    for name, given in re.findall(r"^INLINE [\w *]+?(\w+)\(([^)]*)\)", source, re.MULTILINE):
        names.add(f"{name}({len(given.split(',')) if given not in ('', 'void') else 0})")
    return names
