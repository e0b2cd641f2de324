"""A dataset that the device builds is the host's, in one buffer or in several."""

import pytest

from hashrig.algorithm import DoesNotFit
from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.selftest import answer_fault
from tests.kernels.trial import REGISTRY, WITH_DATASET, Trial, device, small, some_work

MAINNET = [
    pytest.param(name, answer, id=f"{name}-{answer.work.epoch}")
    for name in WITH_DATASET
    for answer in REGISTRY.algorithm(name).known_answers
]


def in_buffers(parts, algorithm, work, path):
    size = algorithm.dataset.epoch(work.epoch).dataset_bytes
    trial = Trial(algorithm, path, work=work, max_buffer=size // parts + 4096)
    assert sum(buffer.role == "dataset" for buffer in trial.plan.buffers) == parts
    return trial


@pytest.mark.parametrize("name", WITH_DATASET)
def test_one_buffer_and_several_give_equal_results(name, path):
    algorithm, results = small(name), []
    for parts in (1, 3):
        with in_buffers(parts, algorithm, some_work(algorithm, epoch=5), path) as trial:
            assert trial.searcher.evidence(trial.work).faults(trial.host) == []
            assert trial.shares(77, 101)
            results.append(trial.searcher.search(trial.works, 77, 2001, MAX_TARGET))
    assert results[0] == results[1]


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("parts", [1, 3])
@pytest.mark.parametrize(("name", "answer"), MAINNET)
def test_mainnet_blocks(name, answer, parts, path):
    algorithm = REGISTRY.algorithm(name)
    try:
        trial = in_buffers(parts, algorithm, answer.work, path)
    except DoesNotFit as refusal:
        pytest.skip(f"{device().info.name}: {refusal}")
    with trial:
        assert answer_fault(trial.searcher, answer) is None
        hits = trial.searcher.search(trial.works, answer.nonce - 3_000_001, 5_000_003, answer.digest.value)
        assert [(hit.nonce, trial.digest(hit.work, hit.nonce)) for hit in hits] == [
            (answer.nonce, answer.digest)
        ]
        evidence = trial.searcher.evidence(answer.work)
        assert evidence.faults(trial.host) == []
        if algorithm.dataset.epoch(answer.work.epoch).dataset_bytes > 2**32:
            edge = 2**32 // algorithm.dataset.item_bytes
            assert {edge - 1, edge} <= dict(evidence.items).keys()
