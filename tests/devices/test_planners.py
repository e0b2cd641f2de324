"""Every planner, over devices from 128 MiB to 192 GiB."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.algorithm import DoesNotFit, Limits, PlanError, Work
from hashrig.algorithm.choices import Choices
from hashrig.devices.info import DeviceInfo
from hashrig.devices.runtime.pacing import fixed_batch
from hashrig.devices.runtime.planning import epochs_left, plan_spec
from hashrig.testing.conformance.planners import check_fit, odd_device, sweep
from hashrig.text import format_bytes
from tests.plugins.kernels.trial import NAMES, REGISTRY

GIB = 2**30
SCRATCH_FOR_EACH_HASH = {"neoscrypt": 32768}
FOR_ANY_DEVICE = [name for name in NAMES if name != "cuckaroo29"]
"""A whole graph takes 5 GiB. Its plugin's tests cover that refusal."""


def devices():
    return st.builds(odd_device, st.randoms(use_true_random=True))


def spec_for(name, limits, epoch=0, rolling=False, **choices):
    return plan_spec(REGISTRY.algorithm(name), limits, Work(b"", epoch), Choices(**choices), rolling)


@pytest.mark.parametrize("name", FOR_ANY_DEVICE)
def test_a_refusal_names_its_sizes_and_scratch_covers_the_batch(name):
    for spec, plan in sweep(REGISTRY.algorithm(name)):
        if isinstance(plan, PlanError) and not isinstance(plan, DoesNotFit):
            assert str(plan) == f"this device cannot run the path {spec.request.tuning['path']}"
        elif isinstance(refusal := plan, DoesNotFit):
            assert spec.request.epoch, "only a dataset can be too large whatever the tuning"
            assert format_bytes(refusal.needs) in str(refusal)
            assert format_bytes(refusal.has) in str(refusal)
            with pytest.raises(DoesNotFit):
                spec_for(name, spec.request.limits, spec.request.epoch.number).plan()
        elif each := SCRATCH_FOR_EACH_HASH.get(name):
            hashes = max(launch.global_size(plan.max_batch) // launch.lanes for launch in plan.search)
            assert sum(buffer.size for buffer in plan.buffers) >= hashes * each


@pytest.mark.parametrize("name", FOR_ANY_DEVICE)
@given(devices())
def test_without_tuning_only_a_dataset_is_refused(name, limits):
    spec = spec_for(name, limits)
    addressable = min(limits.memory, 2**limits.address_bits - GIB // 4)
    if spec.request.epoch and addressable < spec.request.epoch.dataset_bytes * 1.02:
        limits = replace(limits, memory=GIB)
        with pytest.raises(DoesNotFit, match="epoch 0"):
            spec.limited(limits).plan()
    else:
        check_fit(spec.plan(), spec)


@given(devices())
def test_the_largest_concurrency_is_the_largest(limits):
    with pytest.raises(DoesNotFit) as refusal:
        spec_for("neoscrypt", limits, thread_concurrency=2**31).plan()
    _, largest = refusal.value.largest
    plan = spec_for("neoscrypt", limits, thread_concurrency=largest).plan()
    assert plan.max_batch == largest
    with pytest.raises(DoesNotFit):
        spec_for("neoscrypt", limits, thread_concurrency=largest + plan.tuning["work_group"]).plan()


def test_a_scratch_size_that_wraps_to_zero_in_32_bits():
    with pytest.raises(DoesNotFit, match=r"needs 3\d.* GiB, the device has 2.* GiB; the largest concurrency"):
        spec_for("neoscrypt", Limits(2 * GIB, GIB, address_bits=32), thread_concurrency=2**20).plan()


@pytest.mark.parametrize("key", ["batch_size", "intensity", "xintensity"])
def test_no_fixed_batch_outruns_the_scratch(key):
    limits = Limits(2 * GIB, GIB, compute_units=10)
    info, plan = DeviceInfo("", 0, "", "gpu", "", "", limits, 0, 640), spec_for("neoscrypt", limits).plan()
    with pytest.raises(PlanError) as refusal:
        fixed_batch(plan, info, Choices(**{key: 30 if key == "intensity" else 2**30}))
    _, largest = refusal.value.largest
    assert fixed_batch(plan, info, Choices(**{key: largest})) <= plan.max_batch
    with pytest.raises(PlanError):
        fixed_batch(plan, info, Choices(**{key: largest + 1}))


@pytest.mark.parametrize(
    ("versions", "room", "memory"), [(8, 1024, "argument"), (16, 1024, "constant"), (16, 4352, "argument")]
)
def test_sha256d_has_its_job_in_a_buffer_only_where_the_arguments_have_no_room(versions, room, memory):
    spec = spec_for(
        "sha256d", Limits(GIB, GIB, argument_bytes=room), rolling=True, tuning={"versions": versions}
    )
    check_fit(spec.plan(), spec)
    assert spec.plan().job_memory == memory


def test_the_last_epoch_of_a_card():
    last = REGISTRY.algorithm("ethash").dataset.epoch(370)
    limits = Limits(last.dataset_bytes + last.cache_bytes, GIB)
    assert [epochs_left(spec_for("ethash", limits, n), 8) for n in (362, 363, 370)] == [None, 7, 0]
