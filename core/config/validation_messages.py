"""Turns pydantic's errors into messages for an operator. No message repeats a value."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from hashrig.config.document import KeyPath, Missing, place
from hashrig.config.values import KeyProblem
from hashrig.text import printable, suggestion

Problem = tuple[KeyPath, str]

EXTENDS = "extends"
SECTION_EXPECTED = "expected a section of 'key: value' lines; check the indentation and the space after ':'"

_MESSAGES = {
    "missing": Missing("is missing"),
    "model_type": SECTION_EXPECTED,
    "dict_type": SECTION_EXPECTED,
    "string_type": "expected one value; put it in quotes if it holds punctuation",
    "path_type": "expected the name of a file",
    "bool_parsing": "expected true or false",
    "bool_type": "expected true or false",
    "int_parsing": "expected a whole number, in digits only",
    "int_type": "expected a whole number",
    "float_parsing": "expected a number such as 256 or 0.5, with '.' as the decimal point and no separators",
    "float_type": "expected a number",
}
_OTHER_NAMES = {
    **dict.fromkeys(("wallet", "wallet_address", "login", "username", "account"), "user"),
    **dict.fromkeys(("pass", "passwd", "pwd"), "password"),
    **dict.fromkeys(("address", "host", "server", "pool", "uri"), "url"),
    **dict.fromkeys(("algo", "hash"), "algorithm"),
    **dict.fromkeys(("gpus", "cards"), "devices"),
}
"""What other miners call our keys."""


def explain(error: ValidationError, model: type[BaseModel], under: KeyPath = ()) -> Iterator[Problem]:
    for detail in error.errors(include_url=False, include_input=False):
        path, kind = detail["loc"], detail["type"]
        cause = detail.get("ctx", {}).get("error")
        if kind == "default_factory_not_called":
            continue
        if isinstance(cause, KeyProblem):
            path = (*path, cause.key)
        if cause:
            message = printable(cause)
            if any(isinstance(argument, Missing) for argument in cause.args):
                message = Missing(message)
        elif kind == "extra_forbidden":
            message = _unknown_key(model, path)
        else:
            message = _MESSAGES.get(kind) or detail["msg"].replace("Input should", "must")
        yield (*under, *path), message


def _unknown_key(root: type[BaseModel], path: KeyPath) -> str:
    sections = keys_by_section(root)
    if "pools" in sections[()]:
        sections[()].append(EXTENDS)
    here, key = place(path[:-1]), str(path[-1])
    known = sections.get(here, [])
    if key == "remove":
        return "unknown key here; it removes an inherited entry under pools+, devices+, feeds+ or coins+"
    if key.endswith("+") and key[:-1] in known:
        return "only a list takes a '+'; a section is merged with the inherited one as it is"
    for home, keys in sections.items():
        if key.removesuffix("+") in keys and key not in _OTHER_NAMES:
            return f"unknown key here; it belongs {f'under {home[-1]}' if home else 'at the left margin'}"
    if not here and _OTHER_NAMES.get(key.lower()) in sections.get(("pools",), []):
        return f"unknown key here; write '{_OTHER_NAMES[key.lower()]}' under pools"
    meanings = {other: ours for other, ours in _OTHER_NAMES.items() if ours in known} | {k: k for k in known}
    if near := get_close_matches(key.lower(), meanings, n=1):
        return f"unknown key; did you mean '{meanings[near[0]]}'?"
    return f"unknown key; {suggestion(key, known)}"


def keys_by_section(root: type[BaseModel]) -> dict[tuple[str, ...], list[str]]:
    return dict(_sections(root, ()))


def _sections(annotation: Any, home: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and len(home) < 8:
        fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
        yield home, list(fields)
        for key, field in fields.items():
            yield from _sections(field.annotation, (*home, key))
    for inner in get_args(annotation):
        yield from _sections(inner, home)
