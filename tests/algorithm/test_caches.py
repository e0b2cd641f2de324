"""Light caches and compiled checkers on disk heal themselves."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from hashrig.algorithm import host
from hashrig.algorithm.host import CACHES_ON_DISK, load_cache, stored_cache
from hashrig.algorithm.registry import Registry

DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "one bit": lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
}


@pytest.fixture
def dataset(request):
    dataset = Registry().algorithm("ethash", {"dataset": "small"}).dataset
    dataset.build_cache(dataset.epoch(0))  # numba settles on the usual folder first.
    request.getfixturevalue("cache_folder")
    return dataset


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_light_cache_is_built_again(dataset, cache_folder, damage):
    good = load_cache(dataset, 3)
    [file] = cache_folder.glob("datasets/*")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert stored_cache(dataset, 3) is None
    assert load_cache(dataset, 3) == good == stored_cache(dataset, 3)


def test_seeds_that_differ_only_at_the_end_have_their_own_files(dataset):
    counting = replace(dataset, epoch=lambda n: replace(dataset.epoch(0), seed=n.to_bytes(32)))
    assert load_cache(counting, 1).data != load_cache(counting, 2).data


def test_old_light_caches_are_removed(dataset, cache_folder):
    for epoch in range(CACHES_ON_DISK + 3):
        load_cache(dataset, epoch)
    assert len(list(cache_folder.glob("datasets/*"))) == CACHES_ON_DISK


def test_large_light_caches_are_removed_sooner(dataset, cache_folder, monkeypatch):
    monkeypatch.setattr(host, "CACHE_BYTES_ON_DISK", 40_000)
    for epoch in range(6):
        load_cache(dataset, epoch)
    assert len(list(cache_folder.glob("datasets/*"))) == 3


@pytest.fixture
def compile_and_run(cache_folder):
    """Runs a compiled function in a new process, and says whether its code came from the disk."""
    (cache_folder / "toy.py").write_text(
        "from hashrig_plugins.common.jit import jit\n\n@jit\ndef mix(x):\n    return x * 0x1234567 + 1\n"
    )
    script = "from toy import mix; print(mix(2), len(mix.stats.cache_hits))"
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run():
        result, hits = subprocess.check_output(
            [sys.executable, "-c", script], cwd=cache_folder, env=env
        ).split()
        assert int(result) == 2 * 0x1234567 + 1
        return bool(int(hits))

    return run


def test_numba_has_the_private_names_that_jit_uses():
    """Raise numba's upper bound in pyproject.toml only to a version on which this and the next test pass."""
    import numba

    compiled = numba.njit(lambda x: x)
    compiled.enable_caching()
    for name in ("load_overload", "save_overload", "flush"):
        assert callable(getattr(compiled._cache, name))
    for name in ("_load_data", "_save_data", "_data_path", "_dump"):
        assert callable(getattr(compiled._cache._cache_file, name))


def test_damaged_compiled_checkers_are_compiled_again(compile_and_run, cache_folder):
    def change_a_constant(data):
        constant = (0x1234567).to_bytes(4, "little")
        assert constant in data
        return data.replace(constant, b"\x01" + constant[1:])

    assert not compile_and_run()
    for pattern, damage in [("*.nbi", DAMAGE["cut short"]), ("*.nbc", change_a_constant)]:
        [file] = cache_folder.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert not compile_and_run()
    assert compile_and_run()
