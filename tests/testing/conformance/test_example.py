"""examples/rc5-72, installed apart."""

import json

from tests.support import ROOT
from tests.testing.conformance.packages import install, own_tests, succeeds


def test_rc5_72(tmp_path, monkeypatch):
    example = ROOT / "examples" / "rc5-72"
    monkeypatch.setenv("PYTHONPATH", str(install(example, tmp_path / "site")))
    report = succeeds("plugin", "test", "rc5-72", "--quick").stdout
    assert "ok       kernel: carry into the high word" in report
    assert " 7 passed" in own_tests(example, "-k", "published")
    [result] = json.loads(succeeds("bench", "-a", "rc5-72", "--seconds", 0.1, "--json").stdout)["results"]
    assert result["rate"] > 0
