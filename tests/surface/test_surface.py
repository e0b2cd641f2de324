"""Holds the public surface to the lists in this folder, so that no change breaks it unseen."""

import importlib
import re
from importlib.resources import files
from pkgutil import resolve_name

import pytest

from hashrig.config import Config
from hashrig.config.validation_messages import keys_by_section
from hashrig_plugins.common import kernel_source
from tests.surface.listing import broken_calls, commands, has_attribute, listed, opencl_names, parameters

PUBLIC_MODULES = [
    "hashrig.algorithm",
    "hashrig.pools",
    "hashrig.profit",
    "hashrig.testing.conformance",
    "hashrig.testing.pool",
    "hashrig_plugins.common",
]
# A plugin's subclass that writes these methods must be complete.
REQUIRED_METHODS = {
    "Conversation": set(),
    "JsonConversation": {"probe", "start", "submit"},
    "Source": set(),
    "Template": set(),
}


def _problems(line):
    name, called, attributes = re.fullmatch(r"([\w.]+)(?:\((.*)\)|: (.*))?", line).groups()
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError) as error:
        return [str(error)]
    if called is not None:
        return broken_calls(called.replace(",", "").split(), parameters(found))
    return [f"{each} is gone" for each in (attributes or "").split() if not has_attribute(found, each)]


def _by_heading(file):
    return {line.partition(":")[0]: set(line.partition(":")[2].split()) for line in listed(file)}


def test_every_listed_name_is_there_and_takes_the_same_calls():
    assert {line: problems for line in listed("python.txt") if (problems := _problems(line))} == {}


@pytest.mark.parametrize("module", PUBLIC_MODULES)
def test_every_exported_name_is_listed(module):
    known = {re.match(r"[\w.]+", line)[0] for line in listed("python.txt")}
    exported = {f"{module}.{name}" for name in importlib.import_module(module).__all__}
    assert exported - known == set(), "add these to tests/surface/python.txt, and name them in the manual"


@pytest.mark.parametrize(("name", "methods"), REQUIRED_METHODS.items())
def test_a_base_class_requires_no_new_method(name, methods):
    base = resolve_name(f"hashrig.pools.{name}")
    assert getattr(base, "__abstractmethods__", set()) <= methods


def test_the_commands_and_flags_are_those_listed():
    assert {name: set(words) for name, words in commands().items()} == _by_heading("commands.txt")


def test_every_listed_config_key_is_there():
    now = {".".join(path) or ".": keys for path, keys in keys_by_section(Config).items()}
    for section, keys in _by_heading("config.txt").items():
        assert keys <= set(now[section]), section


@pytest.mark.parametrize("file", _by_heading("opencl.txt"))
def test_every_listed_opencl_name_is_there(file):
    if file == "prelude.cl":
        source = files("hashrig.algorithm").joinpath(file).read_text()
    else:
        source = kernel_source("hashrig_plugins.common", file)
    assert _by_heading("opencl.txt")[file] - opencl_names(source) == set()


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        ("a b= * c=", True),
        ("a= b= d= * c= e=", True),
        ("a b= c=", True),
        ("a b * c=", False),
        ("a b=", False),
        ("a d= b= * c=", False),
        ("a * b= c=", False),
        ("a b= * c= d", False),
    ],
)
def test_only_optional_parameters_may_be_added(now, fits):
    assert (not broken_calls(["a", "b=", "*", "c="], now.split())) == fits
