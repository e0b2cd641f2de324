"""While a GPU mines, another process compiles its next programs, so that its launches are not held up."""

import queue
from dataclasses import replace

import pytest

from hashrig.algorithm import DoesNotFit, Plan, Program
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.devices.discovery.platforms import discover
from hashrig.devices.info import BuildError
from hashrig.devices.runtime import compiler
from hashrig.devices.runtime import device as runtime
from hashrig.devices.runtime.device import Device
from hashrig.mining.messages import AlgorithmSpec, BeginLoad, CheckEvidence, KernelSpec, Prepare, Prepared
from hashrig.mining.worker.loader import Loader
from hashrig.process.channel import Answer
from tests.devices.toy import Card
from tests.plugins.kernels.trial import small, some_work

ONE = Program("__kernel void one(__global int *x) { *x = 1; }")


@pytest.fixture
def card():
    on_pocl = [info for info in discover()[0].devices if info.id.startswith("cpu-pocl")]
    if not on_pocl:
        pytest.skip("PoCL is not installed")
    device = Device.open(on_pocl[0].id)
    device.info = replace(device.info, kind="gpu")
    return device


@pytest.mark.parametrize("mining", [True, False])
def test_another_process_fills_the_drivers_cache_only_while_the_card_mines(
    card, tmp_path, monkeypatch, mining
):
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path))  # This process's driver has read it already.
    card.mining = Plan(()) if mining else None
    card.build(ONE, print)
    assert bool(list(tmp_path.rglob("program.bc"))) == mining


def test_a_failure_there_is_reported_by_the_build_here(card):
    card.mining = Plan(())
    with pytest.raises(BuildError, match="error"):
        card.build(Program("this is no program"), print)


def test_a_switch_compiles_apart_and_the_first_load_does_not(card, monkeypatch):
    def send(message):
        if isinstance(message, BeginLoad | CheckEvidence):
            loader.answers.put(Answer([]))
        elif isinstance(message, Prepared):
            prepared.put(message)

    def wanted(name):
        return KernelSpec(AlgorithmSpec.of(name, None), Choices(), False, 0.0), some_work(small(name))

    children, prepared = [], queue.SimpleQueue()
    monkeypatch.setattr(Device, "open", lambda _: card)
    monkeypatch.setattr(runtime, "in_child", lambda call, timeout: children.append(call))
    loader = Loader(card.info.id, send)
    first = loader.start(*wanted("sha256d")).result()
    assert not children
    loader.prepare(Prepare(1, wanted("groestl")))
    prepared.get(timeout=300)
    loader.start(*wanted("groestl"), first).result().close()
    assert len(children) == 1


def test_what_has_no_room_beside_the_mining_kernel_is_compiled_for_when_it_has(monkeypatch):
    ethash = small("ethash")
    work = some_work(ethash, epoch=5)
    cache, crowded = HostHasher(ethash).cache(work.epoch), Card(free=0)
    crowded.mining = Plan(())
    with pytest.raises(DoesNotFit):
        crowded.load(ethash, work, cache)
    crowded.mining, crowded.free = None, 2**40
    monkeypatch.setattr(compiler, "build", lambda *_: pytest.fail("it compiled while the card stood idle"))
    crowded.load(ethash, work, cache).close()
