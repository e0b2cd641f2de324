import json
import random

import pytest

from hashrig.algorithm import DoesNotFit, Limits, Work, read_vectors
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.devices.runtime.planning import plan_spec
from hashrig.errors import HashrigError
from tests.plugins.autolykos2.judge import autolykos2, small_judge, table_length
from tests.plugins.sparse import assert_kernel_finds
from tests.pools.helpers import algorithm
from tests.support import shared_file, shared_json

REAL = algorithm("autolykos2", small=False)


def test_mainnet_blocks_and_table_sizes():
    _, answers = read_vectors(shared_file("vectors/autolykos2.json"), REAL.parse_vectors)
    assert [HostHasher(REAL).answer_fault(answer) for answer in answers] == [None] * 4
    for size in shared_json("vectors/autolykos2.json")["table_sizes"]:
        assert REAL.dataset.epoch(size["height"]).dataset_bytes == 32 * size["table_entries"]


def test_the_checker_agrees_with_the_judge_on_random_work():
    chance, real, small = random.Random(1), HostHasher(REAL), HostHasher(algorithm("autolykos2"))
    for height in [0, 614_399, 614_400, 2**32 - 1, *(chance.randrange(4_400_000) for _ in range(30))]:
        work, nonce = Work(chance.randbytes(32), height, height), chance.getrandbits(64)
        assert real.hash(work, nonce) == autolykos2(work, nonce, table_length(height))
        assert small.hash(work, nonce) == small_judge(work, nonce)


@pytest.mark.full
@pytest.mark.parametrize("answer", REAL.known_answers, ids=lambda answer: answer.name)
def test_the_judge_and_the_kernel_at_a_real_size(answer):
    reads = []
    assert autolykos2(answer.work, answer.nonce, table_length(answer.work.height), reads) == answer.digest
    assert_kernel_finds(REAL, answer, reads)


def test_no_block_needs_a_compiler_and_a_small_card_is_told_what_it_lacks():
    def plan(height, memory=16 << 30):
        return plan_spec(REAL, Limits(memory, memory), Work(b"", height, height), Choices()).plan()

    before, after = plan(1_945_599), plan(1_945_600)
    assert before.search == after.search
    assert before.setup[0].launch.program == after.setup[0].launch.program
    with pytest.raises(DoesNotFit, match=r"epoch 1945600 needs 7\.467 GiB, the device has 6 GiB"):
        plan(1_945_600, 6 << 30)


@pytest.mark.parametrize(
    "change", [{"height": None}, {"height": -1}, {"nonce": "7"}, {"header_hash": "abc"}, {"final_hash": 5}]
)
def test_a_malformed_vector_is_refused(tmp_path, change):
    vector = {"height": 1, "nonce": 2, "header_hash": "00" * 32, "final_hash": "00" * 32} | change
    (file := tmp_path / "vectors.json").write_text(json.dumps({"algorithm": "ergo", "vectors": [vector]}))
    with pytest.raises(HashrigError, match="malformed"):
        read_vectors(file, REAL.parse_vectors)
