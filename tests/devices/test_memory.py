"""Cards with less memory than they report, and the memory that an unloaded kernel gives back."""

import gc
import sys

import pyopencl as cl
import pytest

from hashrig.algorithm import Buffer, DoesNotFit, Plan
from hashrig.algorithm.host import HostHasher
from hashrig.devices.info import OutOfMemory
from hashrig.devices.runtime import tuned
from tests.devices.toy import Card
from tests.plugins.kernels.trial import Trial, device, small, some_work

ETHASH, NEOSCRYPT = small("ethash"), small("neoscrypt")
WORK = some_work(ETHASH, epoch=5)
EPOCH = ETHASH.dataset.epoch(5)
THIRD = EPOCH.dataset_bytes // 3 + 4096


def load_dag(card):
    """The sizes of the dataset's buffers, once the host has agreed with the card."""
    host = HostHasher(ETHASH)
    searcher = card.load(ETHASH, WORK, host.cache(WORK.epoch))
    evidence = searcher.evidence(WORK)
    searcher.close()
    assert (evidence.faults(host), card.in_use) == ([], 0)
    sizes = [buffer.size for buffer in searcher.plan.buffers if buffer.role == "dataset"]
    for part in range(1, len(sizes)):
        edge = sum(sizes[:part]) // ETHASH.dataset.item_bytes
        assert {edge - 1, edge} <= dict(evidence.items).keys()
    return sizes


def test_a_buffer_that_the_driver_refuses_is_named():
    with pytest.raises(OutOfMemory, match="bytes for 'scratch'"):
        device().allocate(device().queue(), "scratch", 2**60)


def test_a_dag_goes_in_one_buffer_where_the_reported_limit_is_too_low():
    card = Card(gpu=True, max_buffer=THIRD)
    assert (load_dag(card), card.notices) == ([EPOCH.dataset_bytes], [])


def test_a_dag_is_split_where_the_reported_limit_is_right():
    card = Card(largest=THIRD, gpu=True, max_buffer=THIRD)
    assert len(load_dag(card)) == 3
    assert ["'dag0'" in notice for notice in card.notices] == [True]


def test_a_dag_is_split_where_the_reported_limit_is_too_high():
    card = Card(largest=THIRD)
    assert max(load_dag(card)) <= THIRD
    assert card.notices


def test_a_card_that_cannot_hold_the_dag_says_so():
    with pytest.raises(DoesNotFit, match=r"epoch 5.* needs .* the device has"):
        load_dag(Card(memory=EPOCH.dataset_bytes))
    busy = Card(free=EPOCH.dataset_bytes // 2)
    with pytest.raises(DoesNotFit, match="not enough of it is free"):
        load_dag(busy)
    assert busy.in_use == 0


def test_a_dag_that_will_soon_outgrow_the_card_is_announced():
    last = ETHASH.dataset.epoch(8)
    card = Card(memory=last.dataset_bytes + last.cache_bytes)
    load_dag(card)
    assert card.notices == ["the ethash dataset will outgrow this device after 3 more epochs"]


def test_a_dag_with_one_wrong_item_at_a_buffers_edge_is_caught():
    card, host = Card(largest=THIRD, gpu=True, max_buffer=THIRD), HostHasher(ETHASH)
    searcher = card.load(ETHASH, WORK, host.cache(WORK.epoch))
    cl.enqueue_copy(card.queue(), card.buffers["dag1"], bytes(4))
    assert f"at byte {card.buffers['dag0'].size})" in searcher.evidence(WORK).faults(host)[0]
    searcher.close()


@pytest.mark.parametrize("refusal", ["free", "largest"])
def test_scratch_shrinks_to_what_the_driver_gives(refusal):
    card = Card(**{refusal: 9 << 20}, compute_units=16)
    searcher = card.load(NEOSCRYPT)
    searcher.close()
    assert 4 << 20 < searcher.plan.max_batch * 32768 <= 9 << 20
    assert "trying" in card.notices[0]


def test_stored_tuning_that_no_longer_fits_gives_way_but_the_operators_does_not():
    card = Card(free=9 << 20, compute_units=1)
    usual = card.load(NEOSCRYPT)
    usual.close()
    tuned.save(card.info, usual.spec, {"concurrency": 4096}, 1.0)
    searcher = card.load(NEOSCRYPT)
    searcher.close()
    assert (searcher.plan.buffers, searcher.expected_rate) == (usual.plan.buffers, None)
    with pytest.raises(DoesNotFit, match="not enough of it is free"):
        card.load(NEOSCRYPT, thread_concurrency=4096)


@pytest.mark.parametrize("shortage", [{"free": 9 << 20}, {"memory": 40 << 20}])
def test_nothing_is_squeezed_in_beside_a_plan_that_is_mining(shortage):
    card = Card(**shortage, compute_units=16)
    card.mining = Plan((), (Buffer("scratch", 30 << 20),))
    with pytest.raises(DoesNotFit):
        card.load(NEOSCRYPT)
    assert (card.notices, card.in_use) == ([], 0)


def test_stored_tuning_does_not_give_way_to_a_plan_that_is_mining():
    card = Card(free=9 << 20, compute_units=1)
    usual = card.load(NEOSCRYPT)
    usual.close()
    tuned.save(card.info, usual.spec, {"concurrency": 4096}, 1.0)
    card.mining = usual.plan
    with pytest.raises(DoesNotFit):
        card.load(NEOSCRYPT)


def test_a_dag_is_still_split_as_the_card_requires_beside_a_plan_that_is_mining():
    card = Card(largest=THIRD, gpu=True, max_buffer=THIRD)
    card.mining = Plan(())
    assert len(load_dag(card)) == 3


def test_loading_again_and_again_keeps_nothing_on_the_host():
    def objects_after(loads):
        for _ in range(loads):
            with Trial(small("cuckaroo29")) as trial:
                kernels = len(trial.plan.search)
        gc.collect()
        return sys.getallocatedblocks() / kernels

    before = objects_after(3)
    assert objects_after(20) - before < 40
