"""Which datasets a worker holds, on a device whose memory is counted."""

import gc
import queue
import random
import threading
import tracemalloc
from dataclasses import replace

import pytest

from hashrig.algorithm import Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import CacheFile, CacheMissing, load_cache
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.searcher import Searcher
from hashrig.mining.messages import (
    AlgorithmSpec,
    BeginLoad,
    CheckEvidence,
    KernelSpec,
    NeedCache,
    Prepare,
    Prepared,
)
from hashrig.mining.worker.loader import Loader
from hashrig.process.channel import Answer, Notice
from tests.devices.toy import Card
from tests.plugins.kernels.trial import small

ONE_DAG = 1_150_000
"""Room for one small DAG of an early epoch, with its cache."""


def kernel(name):
    return KernelSpec(AlgorithmSpec.of(name, small(name).settings.small), Choices(), False)


class Worker:
    """Stands in for the worker and its supervisor. `built` has the epoch of each dataset that was tested."""

    def __init__(self, monkeypatch, **limits):
        self.card, self.built, self.notices, self.searcher = Card(**limits), [], [], None
        self.messages = queue.SimpleQueue()
        monkeypatch.setattr(Device, "open", lambda _: self.card)
        self.loader = Loader(self.card.info.id, self._receive)

    def _receive(self, message):
        match message:
            case NeedCache(algorithm, epoch):
                load_cache(algorithm.load().dataset, epoch)
                self.loader.answers.put(Answer(None))
            case CheckEvidence(_, evidence):
                self.built.append(evidence.epoch)
                self.loader.answers.put(Answer([]))
            case BeginLoad():
                self.loader.answers.put(Answer(None))
            case Notice(text):
                self.notices.append(text)
            case Prepared():
                self.messages.put(message)

    def mine(self, *epochs, name="ethash"):
        for epoch in epochs:
            work = Work(bytes(32), epoch)
            self.searcher = self.loader.start(kernel(name), work, self.searcher).result()
            assert self.searcher.serves(work)
            self.loader.build_ahead(kernel(name), work, self.searcher)
            self.loader._latest.result()

    def prepare(self, epoch, name):
        self.loader.prepare(Prepare(1, (kernel(name), Work(bytes(32), epoch))))
        assert self.messages.get(timeout=300) == Prepared(1)


@pytest.mark.parametrize(
    ("limits", "epochs", "built"),
    [
        ({"memory": 2 * ONE_DAG}, [0, 1, 0, 1, 2, 1, 0], [0, 1, 2, 0]),
        ({}, [0, 1, 2, 3, 1, 0], [0, 1, 2, 3, 0]),
        ({"memory": ONE_DAG}, [0, 1, 0], [0, 1, 0]),
        ({"free": ONE_DAG}, [0, 1, 0], [0, 1, 0]),
    ],
    ids=["two fit", "three at most", "one fits", "another program holds the rest"],
)
def test_datasets_are_kept_where_they_fit(monkeypatch, limits, epochs, built):
    worker = Worker(monkeypatch, **limits)
    worker.mine(*epochs)
    assert worker.built == built
    assert worker.card.in_use <= min([3 * ONE_DAG, *limits.values()])


def test_a_kept_dataset_gives_way_to_a_switch_of_algorithm(monkeypatch):
    worker = Worker(monkeypatch, memory=2 * ONE_DAG, free=2 * ONE_DAG)
    worker.mine(0, 1)
    worker.prepare(2, "etchash")
    assert worker.built == [0, 1, 2]
    worker.mine(2, name="etchash")
    assert worker.built == [0, 1, 2]
    assert worker.card.in_use < ONE_DAG


def test_a_kept_dataset_serves_a_switch_to_its_pool(monkeypatch):
    worker = Worker(monkeypatch)
    worker.mine(0, 1)
    worker.prepare(0, "ethash")
    worker.mine(0, 1)
    assert worker.built == [0, 1]


ONE_TABLE, RESULTS = 4096 * 32, 4096


@pytest.mark.parametrize(
    ("limits", "built"),
    [
        ({"memory": 2 * ONE_TABLE}, [5, 6, 7, 8, 20, 21]),
        ({"memory": 2 * ONE_TABLE - 1}, [5, 6, 7, 20]),
        ({"free": ONE_TABLE + RESULTS}, [5, 6, 7, 20]),
        ({"free": 2 * ONE_TABLE + RESULTS}, [5, 6, 7, 20]),
    ],
)
def test_the_next_blocks_dataset_is_built_ahead_where_two_fit(monkeypatch, limits, built):
    worker = Worker(monkeypatch, **limits)
    worker.mine(5, 6, 7, 20, name="autolykos2")
    assert worker.built == built
    assert worker.card.in_use <= min(limits.values()) + 2 * RESULTS


@pytest.fixture
def new_searchers():
    """Counts them with the garbage collector off, since a worker seldom has a full collection."""

    def alive():
        for thread in set(threading.enumerate()) - threads:
            if thread.name.endswith("(run)"):  # It is from `in_thread`.
                thread.join(60)
        return sum(type(each) is Searcher for each in gc.get_objects())

    threads = set(threading.enumerate())
    gc.collect()
    gc.disable()
    before = alive()
    yield lambda: alive() - before
    gc.enable()


def test_a_dataset_that_is_abandoned_leaves_no_searcher_and_so_no_queue(monkeypatch, new_searchers):
    worker = Worker(monkeypatch)
    worker.mine(5, name="autolykos2")
    allocate, building, switched = worker.card.allocate, threading.Event(), threading.Event()

    def allocate_after_a_switch(*arguments):
        building.set()
        assert switched.wait(60)
        return allocate(*arguments)

    monkeypatch.setattr(worker.card, "allocate", allocate_after_a_switch)
    for epoch in range(10, 13):
        building.clear()
        switched.clear()
        worker.loader.build_ahead(kernel("autolykos2"), Work(bytes(32), epoch), worker.searcher)
        assert building.wait(60)
        worker.loader.prepare(Prepare(1, None))
        switched.set()
        worker.loader._latest.result()
    assert new_searchers() == 2, "the one that mines, and the next block's"
    assert worker.built == [5, 6]


def test_a_dataset_that_finds_no_free_memory_leaves_no_searcher(monkeypatch, new_searchers):
    worker = Worker(monkeypatch, free=ONE_TABLE + RESULTS)
    worker.mine(5, 6, 7, name="autolykos2")
    assert new_searchers() == 1


def test_a_dataset_for_each_block_warns_once_and_weeks_ahead(monkeypatch):
    worker = Worker(monkeypatch, memory=ONE_TABLE)
    worker.mine(614_400 - 31 * 720, name="autolykos2")
    assert not worker.notices
    worker.mine(614_400 - 14_300, 614_400 - 14_299, name="autolykos2")
    assert worker.notices == ["the autolykos2 dataset will outgrow this device within 20 days"]


def test_a_cache_reaches_the_device_with_no_copy_on_the_host(monkeypatch, tmp_path):
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(tmp_path))
    ethash, size = small("ethash"), 40 << 20
    epoch = replace(ethash.dataset.epoch(0), cache_bytes=size, dataset_bytes=4096)
    dataset = replace(
        ethash.dataset, epoch=lambda _: epoch, build_cache=lambda _: random.Random(1).randbytes(size)
    )
    cache, card, work = load_cache(dataset, 0), Card(), Work(bytes(32))
    tracemalloc.start()
    searcher = card.load(replace(ethash, dataset=dataset), work, CacheFile(dataset, epoch))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < size / 4
    assert card.in_use == epoch.dataset_bytes
    assert all(item == dataset.item(cache, index) for index, item in searcher.evidence(work).items)

    (file,) = tmp_path.glob("datasets/*")
    for damaged in file.read_bytes()[:-1] + b"?", file.read_bytes() + b"?", b"":
        file.write_bytes(damaged)
        with pytest.raises(CacheMissing, match="damaged"):
            card.load(replace(ethash, dataset=dataset), work, CacheFile(dataset, epoch))
