"""Every kernel on the compilers that can be had without a card: Intel's, and clang's for AMD."""

import subprocess

import pytest

from hashrig.algorithm import Limits, Work
from hashrig.algorithm.choices import Choices
from hashrig.devices.discovery.survey import survey
from hashrig.devices.runtime.planning import full_source, launches_of, plan_spec
from tests.devices.toy import elsewhere
from tests.plugins.kernels.trial import DISTINCT_KERNELS, REGISTRY, Trial, device, small
from tests.support import program

RADEON = Limits(16 << 30, 4 << 30, 65536, 256, 36, vendor="amd")
QUICK_ON_INTEL = ("sha256d", "quantus", "pearlhash", "kawpow")


def agrees_with_the_checker(name, rolling):
    with Trial(small(name), rolling=rolling) as trial:
        return device().info.platform, trial.agrees(), trial.searcher.evidence(trial.work).faults(trial.host)


@pytest.mark.parametrize(
    ("name", "rolling"),
    [
        pytest.param(*each, marks=[pytest.mark.full] * (each[0] not in QUICK_ON_INTEL))
        for each in DISTINCT_KERNELS
    ],
)
def test_intels_cpu_runtime(intel, name, rolling):
    platform, agrees, faults = elsewhere(intel, agrees_with_the_checker, name, rolling)
    assert ("Intel" in platform, agrees, faults) == (True, True, [])


def test_pocl_comes_before_intels_cpu_runtime(intel):
    ids = [info.id for info in elsewhere(intel, survey).devices if info.kind == "cpu"]
    assert ids == ["cpu-pocl-0", "cpu-intel-0"]


@pytest.mark.parametrize(
    ("chip", "path"),
    [
        ("gfx1030", "fast"),
        pytest.param("gfx1030", "portable", marks=pytest.mark.full),
        *(pytest.param(chip, "fast", marks=pytest.mark.full) for chip in ("gfx701", "gfx803", "gfx906")),
    ],
)
@pytest.mark.parametrize(("name", "rolling"), DISTINCT_KERNELS)
def test_clang_compiles_for_amd(name, rolling, chip, path):
    plan = plan_spec(
        REGISTRY.algorithm(name), RADEON, Work(b"", 400), Choices({"path": path}), rolling
    ).plan()
    flags = f"-x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcpu={chip} -nogpulib -O2 -S -o - -"
    for source in {full_source(launch.program) for launch in launches_of(plan)}:
        built = subprocess.run(
            [program("clang"), *flags.split()], input=source, capture_output=True, text=True
        )
        assert built.returncode == 0, built.stderr
        for launch in launches_of(plan):
            assert (
                full_source(launch.program) != source or f".amdhsa_kernel {launch.kernel}\n" in built.stdout
            )
