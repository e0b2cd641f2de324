import json

import pytest

from tests.support import hashrig


@pytest.mark.usefixtures("plugins")
def test_the_report_has_results_and_logs_and_nothing_private(tmp_path):
    (tmp_path / "hashrig.yaml").write_text("pools: [{url: a.invalid:1, user: my-wallet, password: hunter2}]")
    (logs := tmp_path / "state" / "build-logs").mkdir(parents=True)
    (logs / "old.log").write_text(f"{tmp_path}/kernel.cl: error: no such function\n")
    private = {"HOME": str(tmp_path), "HASHRIG_TOKEN": "my-token"}
    done = hashrig("doctor", "--report", "-a", "rolling", "-a", "hopeless", env=private, cwd=tmp_path)
    assert "hashrig-report.json" in done.stderr, done.stderr
    text = (tmp_path / "hashrig-report.json").read_text()
    assert not [word for word in ("my-wallet", "hunter2", "my-token", str(tmp_path)) if word in text]
    report = json.loads(text)
    good, bad = report["algorithms"]
    assert (good["self_test"], good["rate"] > 0, bad["self_test"]) == ("ok", True, "failed")
    assert "failed its self-test" in bad["error"]
    assert report["build_logs"]["old.log"] == ["~/kernel.cl: error: no such function"]
    assert report["devices"][0]["driver"] == good["driver"]
    assert "shattered" in str(report["checks"])
