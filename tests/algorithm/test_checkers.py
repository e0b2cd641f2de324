"""The host checkers against real blocks and the published epoch tables."""

import hashlib
from dataclasses import replace

import pytest

from hashrig.algorithm import read_vectors
from hashrig.algorithm.host import HostHasher, load_cache
from hashrig.algorithm.registry import Registry
from tests.support import ROOT, shared_file, shared_json

REGISTRY = Registry()
NAMES = [name for name in REGISTRY.algorithms if name != "diamond"]
WITH_DATASET = [name for name in NAMES if REGISTRY.algorithm(name).dataset]
QUICK = {("ethash", 0), ("ethash", 1), ("ethash", 400), ("etchash", 195)}
"""Each epoch's cache takes seconds to build. Ethash's dataset 400 is over 4 GiB."""


def by_epoch(names, table):
    """One case for each algorithm and epoch in a table of the vector files."""
    for name in names:
        present = (ROOT.parent / "shared" / f"vectors/{name}.json").exists()
        rows = shared_json(f"vectors/{name}.json").get(table, []) if present else [{}]
        dataset = REGISTRY.algorithm(name).dataset
        key = "height" if dataset and dataset.for_each_block else "epoch"
        for epoch in sorted({row.get(key, 0) for row in rows}):
            quick = name not in WITH_DATASET or (name, epoch) in QUICK
            yield pytest.param(name, epoch, marks=() if quick else pytest.mark.full)


def assert_reproduced(name, answers):
    host = HostHasher(REGISTRY.algorithm(name))
    assert answers
    for answer in answers:
        digest = host.hash(answer.work, answer.nonce)
        # A solver's answer may leave out its proof, which the plugin's own tests then cover.
        unstated = answer.work.solution and not answer.digest.extra
        assert (replace(digest, extra=b"") if unstated else digest) == answer.digest


@pytest.mark.parametrize("name", REGISTRY.algorithms)
def test_the_plugins_own_answers(name):
    answers = REGISTRY.algorithm(name).known_answers
    assert_reproduced(name, [a for a in answers if a is answers[0] or (name, a.work.epoch) in QUICK])
    HostHasher(REGISTRY.algorithm(name)).self_test()


@pytest.mark.parametrize(("name", "epoch"), list(by_epoch(NAMES, "vectors")))
def test_real_blocks(name, epoch):
    named, answers = read_vectors(shared_file(f"vectors/{name}.json"), REGISTRY.algorithm(name).parse_vectors)
    assert named == name
    assert_reproduced(name, [answer for answer in answers if answer.work.epoch == epoch])


@pytest.mark.parametrize("name", ["ethash", "etchash"])
def test_seeds_and_sizes(name):
    dataset, tables = REGISTRY.algorithm(name).dataset, shared_json(f"vectors/{name}.json")
    for row in tables["epochs"] + tables["vectors"]:
        epoch = dataset.epoch(row["epoch"])
        assert epoch.seed.hex() == row["seed_hash"]
        assert (epoch.cache_bytes, epoch.dataset_bytes) == (row["cache_bytes"], row["dataset_bytes"])
        assert dataset.epoch_of_seed(epoch.seed) == epoch.number
        heights = [row[key] for key in ("height", "first_height", "last_height") if key in row]
        assert {height // dataset.epoch_blocks for height in heights} == {epoch.number}


@pytest.mark.parametrize(("name", "epoch"), list(by_epoch(["ethash", "etchash"], "epochs")))
def test_cache_checksums(name, epoch):
    [row] = [row for row in shared_json(f"vectors/{name}.json")["epochs"] if row["epoch"] == epoch]
    cache = load_cache(REGISTRY.algorithm(name).dataset, epoch)
    assert hashlib.sha256(cache.data).hexdigest() == row["cache_sha256"]


def test_the_second_half_of_an_etchash_epoch_keeps_the_first_halfs_seed():
    ethash, etchash = (REGISTRY.algorithm(name).dataset for name in ("ethash", "etchash"))
    height = 11_759_999
    epoch = etchash.epoch(height // etchash.epoch_blocks)
    assert epoch.seed == ethash.epoch(390).seed != ethash.epoch(height // ethash.epoch_blocks).seed
    assert epoch.dataset_bytes == ethash.epoch(195).dataset_bytes
    assert etchash.epoch_of_seed(ethash.epoch(391).seed) == 195


@pytest.mark.parametrize("name", WITH_DATASET)
def test_epochs_that_do_not_exist_are_refused(name):
    dataset = REGISTRY.algorithm(name).dataset
    for number in (-1, 2**40):
        with pytest.raises(ValueError, match="outside"):
            dataset.epoch(number)
    with pytest.raises(ValueError, match="seed"):
        dataset.epoch_of_seed(b"\x01" * 32)
