"""The dialect in docs/pools.md loads as a plugin and gets a share accepted."""

import re
from importlib.metadata import EntryPoint, entry_points

import pytest

from hashrig import pools
from hashrig.algorithm.registry import Registry
from hashrig.config import config_from_values
from hashrig.pools import Dialect
from hashrig.testing import pool as local_pool
from hashrig.testing.pool import LocalPool
from tests.judges import JUDGES
from tests.pools.helpers import EASY, mine, running, until
from tests.support import ROOT


@pytest.fixture
def registry(tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "pools.md").read_text(), re.DOTALL)
    (tmp_path / "manual_dialect.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    return Registry([*entry_points(group="hashrig"), EntryPoint("simple", "manual_dialect", "hashrig")])


async def test_the_example_dialect(registry):
    entry = {"url": "127.0.0.1:1", "algorithm": "sha256d", "user": "ann", "dialect": "simple"}
    assert config_from_values({"pools": [entry]}, registry).pools[0].dialect == "simple"
    dialects = registry.collect("hashrig_dialects", Dialect)
    assert not registry.problems
    async with (
        LocalPool("sha256d", dialect=dialects["simple"], target=EASY, judge=JUDGES["sha256d"]) as pool,
        running(pool.url, dialects=dialects, dialect="simple") as client,
    ):
        assert (await client.submit(next(mine(await until(lambda: client.job))))).kind == "accepted"


@pytest.mark.parametrize(("module", "page"), [(pools, "dialects.md"), (local_pool, "local-pool.md")])
def test_the_reference_names_every_export(module, page):
    words = set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", (ROOT / "docs" / page).read_text()))))
    assert set(module.__all__) - words == set()
