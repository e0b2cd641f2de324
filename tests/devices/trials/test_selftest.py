import json
from dataclasses import replace

import pytest

from hashrig.algorithm import Digest, Work
from hashrig.algorithm.registry import Registry
from hashrig.devices.trials.trial import Trial
from hashrig.devices.trials.vector_checks import kernel_checks, misfit
from hashrig.process.calls import TrialProcess
from tests.devices.trials import dial
from tests.devices.trials.conftest import CARD, as_json, refusal
from tests.support import hashrig, shared_file


def vector_file(folder, algorithm, *vectors):
    path = folder / "vectors.json"
    path.write_text(json.dumps({"algorithm": algorithm, "vectors": vectors}))
    return path


def failed(document):
    return [
        (check["device"] == "host", check["name"])
        for check in document["checks"]
        if check["status"] == "failed"
    ]


def test_each_vector_is_judged_on_the_host_and_on_the_device(plugins, tmp_path):
    right = dial.check(Work(b"\1" * 76), 0x01010101).value
    stated = [right, right ^ 1 << 255, right + 1]
    file = vector_file(tmp_path, "dial", *({"header": "01" * 80, "pow_hash": f"{v:064x}"} for v in stated))
    document = as_json("selftest", "--vectors", file, status=1)
    # A kernel reports only the start of a hash, so the last bit is the host's to catch.
    assert failed(document) == [(True, "vector 2"), (True, "vector 3"), (False, "vector 2")]
    assert len(document["checks"]) == 7


def test_a_wrong_kernel_fails_and_the_rest_goes_on(plugins):
    document = as_json("selftest", "-a", "hopeless", "-a", "rolling", status=1)
    kernels = [check for check in document["checks"] if check["device"] != "host"]
    assert {(c["algorithm"], c["version_rolling"], c["status"]) for c in kernels} == {
        ("hopeless", False, "failed"),
        ("rolling", False, "ok"),
        ("rolling", True, "ok"),
    }


def test_a_wrong_mix_hash_fails_and_a_cpu_says_what_it_left_out(tmp_path):
    answer = min(Registry().algorithm("ethash").known_answers, key=lambda known: known.work.epoch)
    vector = {
        "epoch": answer.work.epoch,
        "header_hash": answer.work.header.hex(),
        "nonce": answer.nonce,
        "final_hash": f"{answer.digest.value:064x}",
        "mix_hash": answer.digest.extra.hex(),
    }
    file = vector_file(tmp_path, "ethash", vector, vector | {"mix_hash": "00" * 32})
    checks = as_json("selftest", "--vectors", file, "--device", "cpu", status=1)["checks"]
    assert [check["status"] for check in checks] == ["ok", "failed", "skipped", "ok"]
    assert "mix hash" in checks[1]["detail"]
    assert "checker only" in checks[2]["detail"]
    assert "small dataset" in checks[3]["name"]


def test_vectors_of_another_shape_are_refused(tmp_path):
    file = vector_file(tmp_path, "sha256d", {"header": "00" * 79, "pow_hash": "00" * 32})
    assert "vector 1 does not fit: its header has 75 bytes" in refusal("selftest", "--vectors", file)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"nonce": 2**64}, "64 bits"),
        ({"digest": Digest(2**256)}, "32 bytes"),
        ({"work": Work(bytes(32), 10**9)}, "epoch 1000000000"),
    ],
)
def test_what_cannot_be_an_answer(change, words):
    ethash = Registry().algorithm("ethash")
    assert misfit(ethash, ethash.known_answers[0]) is None
    assert words in misfit(ethash, replace(ethash.known_answers[0], **change))


def test_a_card_that_holds_no_epoch_fails():
    trial = Trial(replace(CARD, limits=replace(CARD.limits, memory=1 << 29)), "ethash")
    with TrialProcess(print) as process:
        checks = list(kernel_checks(process, trial, trial.algorithm.known_answers))
    assert {check.status for check in checks} == {"failed"}
    assert "the device has 512 MiB" in checks[0].detail


@pytest.mark.full
@pytest.mark.parametrize("name", ["sha256d", "groestl", "neoscrypt", "ethash", "etchash"])
def test_published_vectors(name):
    result = hashrig("selftest", "--vectors", shared_file(f"vectors/{name}.json"), timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
