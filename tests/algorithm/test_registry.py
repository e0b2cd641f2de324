"""A plugin that is broken is named, and the rest run."""

import textwrap
from importlib.metadata import EntryPoint, entry_points

import pytest
from pydantic import ValidationError

from hashrig.algorithm.registry import Registry, UnknownAlgorithm
from hashrig.errors import HashrigError

BUILT_IN = Registry()


def offering(what, api=1):
    return f"""
        from hashrig.algorithm import Algorithm, hookimpl
        HASHRIG_API = {api}

        def record(name, **more):
            return Algorithm(name, "a stranger", print, print, (), **more)

        @hookimpl
        def hashrig_algorithms():
            return {what}
    """


@pytest.fixture
def with_plugin(tmp_path, monkeypatch):
    def registry(source):
        module = f"plugin_{tmp_path.name}"
        (tmp_path / f"{module}.py").write_text(textwrap.dedent(source))
        monkeypatch.syspath_prepend(tmp_path)
        return Registry([EntryPoint("a-stranger", module, "hashrig"), *entry_points(group="hashrig")])

    return registry


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import absent_module", "No module named 'absent_module'"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("raise ValueError('\\x1b[2J')", "ValueError"),
        ("", "HASHRIG_API is None, not 1"),
        (offering("[record('new')]", api=2), "HASHRIG_API is 2, not 1"),
        (offering("1 / 0"), "ZeroDivisionError"),
        (offering("exit(1)"), "SystemExit"),
        (offering("None"), "TypeError"),
        (offering("['new']"), "gave a str"),
        (offering("[record(None)]"), "name"),
        (offering("[record('new', aliases=None)]"), "aliases"),
        (offering("[record('SHA256D')]"), "repeats the name 'sha256d' of the plugin 'sha256d'"),
    ],
    ids=range(13),
)
def test_a_broken_plugin_is_named_and_the_rest_run(with_plugin, source, reason):
    registry = with_plugin(source)
    [problem] = registry.problems
    assert problem.plugin == "a-stranger"
    assert reason in problem.reason
    assert problem.reason.isprintable()
    assert registry.origins == BUILT_IN.origins
    with pytest.raises(UnknownAlgorithm, match="a-stranger"):
        registry.algorithm("new")


def test_a_plugin_adds_names_but_takes_none(with_plugin):
    registry = with_plugin(offering("[record('New', aliases=('Novel', 'grs', 'ethash'))]"))
    assert not registry.problems
    assert [registry.algorithm(name).name for name in (" new", "NOVEL", "grs", "Ethash")] == [
        "New",
        "New",
        "groestl",
        "ethash",
    ]


def test_wrong_names_settings_and_options_say_what_is_right():
    with pytest.raises(UnknownAlgorithm, match="neoscrypt"):
        BUILT_IN.algorithm("neoscript")
    with pytest.raises(HashrigError, match="no settings"):
        BUILT_IN.algorithm("sha256d", {"dataset": "small"})
    with pytest.raises(ValidationError, match="'full' or 'small'"):
        BUILT_IN.algorithm("ethash", {"dataset": "tiny"})
    neoscrypt = BUILT_IN.algorithm("neoscrypt")
    assert neoscrypt.parse_tuning({"path": " Portable", "concurrency": "64"}) == {
        "path": "portable",
        "concurrency": 64,
    }
    for tuning, advice in [({"workgroup": 64}, "work_group"), ({"concurrency": "-1"}, "whole number")]:
        with pytest.raises(ValueError, match=advice):
            neoscrypt.parse_tuning(tuning)
