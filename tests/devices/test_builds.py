"""Compilers that refuse a kernel or get it wrong."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from hashrig.algorithm import PlanError, Program
from hashrig.algorithm.choices import Choices
from hashrig.devices.info import BuildError, DeviceError, SelfTestError
from hashrig.devices.runtime.loading import load
from hashrig.devices.runtime.planning import full_source
from tests.devices.toy import SOURCE, WORK, Card, toy
from tests.support import program

NVIDIA = {"gpu": True, "vendor": "nvidia", "compute_capability": (9, 0)}


def whole_log(message):
    return Path(re.search(r"the whole log is in (.*\.log)", message)[1]).read_text()


def test_other_build_options_are_tried():
    card = Card()
    card.load(toy("#if __OPENCL_C_VERSION__ == 120\n#error not this standard\n#endif")).close()
    [notice] = card.notices
    assert re.match(r"built with options .*not this standard", notice)
    assert "-cl-std=CL1.2" in whole_log(notice)


def test_a_card_whose_shuffles_need_opencl_c_3_gets_it_on_the_fast_path_only():
    card = Card(gpu=True)
    card.info = replace(card.info, shuffles_need_c3=True)
    algorithm = toy("#if __OPENCL_C_VERSION__ != (ON_GPU ? 300 : 120)\n#error another standard\n#endif")
    for path in ("fast", "portable"):
        card.load(algorithm, tuning={"path": path}).close()
    assert card.notices == []


@pytest.mark.parametrize(("standard", "shuffles"), [("CL1.2", 0), ("CL3.0", 1)])
def test_the_prelude_shuffles_only_where_the_language_has_the_functions(standard, shuffles):
    """With the macros of Mesa 25, which names the extension under every standard."""
    defines = {"ON_GPU": 1, "FAST_NVIDIA": 0, "WORK_GROUP": 64}
    source = full_source(Program(f"#if HAVE_READ_LANE != {shuffles}\n#error\n#endif", defines))
    flags = f"-x cl -cl-std={standard} -target spir64 -fsyntax-only -Dcl_khr_subgroup_shuffle=1 -"
    command = [program("clang"), "-Xclang", "-cl-ext=-cl_intel_subgroups,-cl_amd_media_ops", *flags.split()]
    subprocess.run(command, input=source, text=True, check=True)


def test_the_first_error_is_shown_and_the_whole_log_is_kept():
    errors = "".join(f"#error number {n} {'long ' * 300}\n" for n in range(15))
    with pytest.raises(BuildError, match="number 0") as failure:
        Card().load(toy(errors), tuning={"path": "portable"})
    message = str(failure.value)
    assert message.isprintable()
    assert len(message) < 1000
    assert len(whole_log(message)) > 16_000
    assert "number 14" in whole_log(message)


@pytest.mark.parametrize(
    ("claims", "algorithm", "cause"),
    [
        (NVIDIA, toy("#if FAST_NVIDIA\n#error no PTX here\n#endif"), "no PTX here"),
        ({"gpu": True, "vendor": "amd"}, toy(error="ON_GPU"), "failed its self-test"),
    ],
    ids=["refused", "miscompiled"],
)
def test_the_portable_kernel_stands_in_for_a_vendors(claims, algorithm, cause):
    card = Card(**claims)
    searcher = card.load(algorithm)
    searcher.close()
    assert searcher.plan.tuning["path"] == "portable"
    assert re.search(f"{cause}.*trying the portable kernel", card.notices[-1])


def test_the_portable_kernel_stands_in_for_one_that_only_the_host_finds_wrong():
    def refuse_fast(searcher):
        if searcher.plan.tuning["path"] != "portable":
            raise SelfTestError("the device and the host disagree")

    card = Card(gpu=True, vendor="amd")
    searcher = load(card, toy(), WORK, Choices(), notice=card.notices.append, test=refuse_fast)
    searcher.close()
    assert searcher.plan.tuning["path"] == "portable"
    assert card.notices == ["the device and the host disagree; trying the portable kernel"]
    assert card.in_use == 0


def test_a_kernel_that_is_wrong_on_every_path_never_mines():
    card = Card(gpu=True)
    with pytest.raises(SelfTestError, match=r"the answer: .* the right one is"):
        card.load(toy(error="1"))
    assert card.in_use == 0


def test_the_operators_kernel_is_tested_and_never_replaced(tmp_path):
    file, card = tmp_path / "mine.cl", Card(gpu=True)
    file.write_text(SOURCE.replace("ERROR", "0"), encoding="utf-16", newline="\r\n")
    card.load(toy("#error not this one"), kernel=file).close()
    file.write_text(SOURCE.replace("results, i,", "results, i + count,"))
    with pytest.raises(DeviceError, match="nonces that it was not given"):
        card.load(toy(), kernel=file)
    assert not card.notices
    with pytest.raises(PlanError, match=r"absent\.cl"):
        card.load(toy(), kernel=tmp_path / "absent.cl")
