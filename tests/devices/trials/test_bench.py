import signal
import subprocess
import time
from dataclasses import replace

import psutil
import pytest

from hashrig.algorithm import Cost
from hashrig.cli.commands.bench.report import BenchReport
from hashrig.cli.device_choice import selected
from hashrig.cli.trials import choose_algorithms, choose_trials
from hashrig.devices.trials.benchmark import Benchmark
from hashrig.devices.trials.ceilings import Ceilings
from hashrig.devices.trials.measuring import Speed
from hashrig.devices.trials.trial import Trial
from hashrig.errors import HashrigError
from tests.devices.trials.conftest import CARD, as_json
from tests.support import HASHRIG, hashrig

BRIEF = ("bench", "--seconds", 0.2)


def test_hits_confirm_the_count_with_and_without_version_rolling(plugins):
    flags = "-a", "dial", "-a", "rolling", "--set", "mode=quick", "--version-rolling", "--confirm"
    results = as_json(*BRIEF, *flags)["results"]
    assert [result["version_rolling"] for result in results] == [False, True]
    for result in results:
        confirmation = result["confirmation"]
        assert confirmation["hits"] > 39_000
        assert confirmation["checked_on_host"] == 64
        assert confirmation["implied_rate"] == pytest.approx(confirmation["counted_rate"], rel=0.015)
        assert min(result["windows"]) <= result["rate"] <= max(result["windows"])
        assert result["tuning"] == {"mode": "quick", "path": "fast"}


@pytest.mark.parametrize(("mode", "words"), [("lazy", "from the counted one"), ("forge", "a hit is false")])
def test_a_kernel_that_cheats_in_large_batches_gets_no_rate(plugins, mode, words):
    (result,) = as_json(*BRIEF, "-a", "dial", "--set", f"mode={mode}", "--hits", 1000, status=1)["results"]
    assert words in result["error"]
    assert "rate" not in result


def test_a_failure_is_reported_and_the_rest_goes_on(plugins):
    result = hashrig(*BRIEF, "-a", "hopeless", "-a", "rolling")
    assert result.returncode == 1
    assert "the hopeless kernel failed its self-test" in result.stdout
    assert any("rolling" in line and "H/s" in line for line in result.stdout.splitlines())


def test_an_operators_kernel_is_used_if_right_and_refused_if_wrong(plugins, tmp_path):
    source, file = hashrig("plugin", "source", "hopeless").stdout, tmp_path / "own.cl"
    # The plugin's own kernel is wrong, so a rate can only come from the mended file.
    file.write_text(source.replace("job.mode == WRONG", "false"))
    assert as_json(*BRIEF, "-a", "hopeless", "--kernel", file)["results"][0]["rate"] > 0
    file.write_text(source.replace("x >> 29", "x >> 28"))
    assert "self-test" in as_json(*BRIEF, "-a", "rolling", "--kernel", file, status=1)["results"][0]["error"]


def test_a_cpu_gets_the_small_dataset_and_a_share_of_its_ceilings():
    document = as_json(*BRIEF, "-a", "ethash", "--device", "cpu", "--epoch", 3, "--ceilings")
    (result,), (ceilings,) = document["results"], document["ceilings"]
    assert (result["small"], result["epoch"]) == (True, 3)
    assert result["dataset_bytes"] < 2 << 20
    assert result["dataset_seconds"] > 0
    assert min(ceilings[key] for key in ("logic_ops", "multiply_add_ops", "combined_ops")) > 0
    share = result["rate"] * 8192 / ceilings["random_read_bytes"]
    assert result["ceiling_shares"]["random_reads"] == pytest.approx(share)


def test_a_share_counts_what_version_rolling_saves():
    ceilings, cost = Ceilings(1000, 1, 1, 1, 1), Cost(logic_ops=10, logic_ops_rolling=5)
    assert [ceilings.shares(cost, 50, rolling) for rolling in (False, True)] == [
        {"logic": 0.5},
        {"logic": 0.25},
    ]


def test_the_table_shows_spread_and_efficiency(capsys):
    report = BenchReport()
    report.add(Trial(CARD, "sha256d"), Benchmark(Speed(8e9, (7.9e9, 8.1e9), 1, 400), {}, None, None, None))
    report.show(as_json=False)
    assert capsys.readouterr().out.split()[-6:] == ["8", "GH/s", "2.5%", "400", "20", "MH/J"]


@pytest.mark.parametrize(("gibibytes", "epoch"), [(80, 512), (4, 376), (0.5, 0)])
def test_the_usual_epoch_is_nearest_5_gib_or_the_largest_that_fits(gibibytes, epoch):
    card = replace(CARD, limits=replace(CARD.limits, memory=int(gibibytes * 2**30)))
    assert Trial(card, "ethash").at_usual_epoch().epoch == epoch


def test_devices_are_picked_as_for_mining():
    rig = [CARD, replace(CARD, id="b", index=1), replace(CARD, id="c", index=2, kind="cpu")]
    assert selected(rig) == rig[:2]
    assert selected(rig, ["cpu", "1"]) == rig[1:]
    for selector in ("7", ""):
        with pytest.raises(HashrigError, match=f"--device '{selector}' picks no device; this rig has 0 "):
            selected(rig, ["0", selector])


@pytest.mark.parametrize(
    ("assignment", "words"),
    [("path", "NAME=VALUE"), ("path=quick", "one of: fast, portable"), ("workgroup=64", "'work_group'")],
)
def test_a_bad_option_is_named(assignment, words):
    with pytest.raises(HashrigError, match=words):
        choose_trials(choose_algorithms(["sha256d", "ethash"]), None, [assignment], None)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_a_hung_trial_and_leaves_no_process(plugins, number):
    with subprocess.Popen([*HASHRIG, "bench", "-a", "hanging"], stderr=subprocess.PIPE, text=True) as bench:
        try:
            assert any("hanging on" in line for line in bench.stderr)
            deadline, children = time.monotonic() + 120, []
            while not any("pocl" in part.path for child in children for part in child.memory_maps()):
                assert time.monotonic() < deadline
                time.sleep(0.05)
                children = psutil.Process(bench.pid).children()
            bench.send_signal(number)
            # The pipe ends only when every process that inherited it has.
            assert "Traceback" not in bench.communicate(timeout=60)[1]
            assert bench.returncode in (128 + number, -number)
        finally:
            bench.kill()
