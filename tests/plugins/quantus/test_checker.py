import json
import random
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.algorithm import Work, read_vectors
from hashrig.errors import HashrigError
from hashrig_plugins.quantus import nonce, poseidon2, vectors
from hashrig_plugins.quantus.checker import check
from tests.plugins.quantus import reference
from tests.pools.helpers import algorithm
from tests.support import hashrig, shared_file, shared_json

CENTRED = bytes(64) + nonce.CENTRED_WORDS
LAST_COUNTER = 2**48 - 1
COUNTERS = st.integers(0, LAST_COUNTER)


def test_the_reference_gives_the_hashes_of_real_blocks():
    answers = algorithm("quantus").known_answers
    assert [reference.pow_hash(answer.work.header) for answer in answers] == [a.digest.extra for a in answers]
    assert [answer.digest.value.bit_length() for answer in answers] == [256 - 24, 256 - 20]


def test_the_published_permutations():
    for case in shared_json("vectors/quantus.json")["permutation"]:
        state = poseidon2.permute([int(word, 16) for word in case["input"]])
        assert [f"{element:016x}" for element in state] == case["output"]


def test_selftest_reads_the_published_vectors():
    result = hashrig("selftest", "--vectors", shared_file("vectors/quantus.json"))
    assert result.returncode == 0, result.stdout + result.stderr
    assert "vector 6" in result.stdout


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"nonce": "00"}, "nonce has 2 hex digits, not 128"), ({"pow_hash": 5}, "pow_hash is not hex")],
)
def test_a_malformed_vector_is_named(tmp_path, changes, message):
    vector = {"mining_hash": "00" * 32, "nonce": "00" * 64, "pow_hash": "00" * 64} | changes
    (file := tmp_path / "vectors.json").write_text(json.dumps({"algorithm": "quantus", "vectors": [vector]}))
    with pytest.raises(HashrigError, match=message):
        read_vectors(file, vectors.parse)


@pytest.mark.parametrize("counter", [0, 1, 2**24 - 1, 2**24, LAST_COUNTER - 2**24 + 1, LAST_COUNTER])
def test_a_counter_hashes_as_the_nonce_that_is_sent_for_it(counter):
    header = random.Random(counter).randbytes(64) + nonce.CENTRED_WORDS
    sent = nonce.whole_nonce(header, counter)
    assert sent[:32] == header[32:64]
    assert check(Work(header), counter, None).extra == reference.pow_hash(header[:32] + sent)


@given(COUNTERS)
def test_a_counter_moves_four_elements_and_can_be_read_back_from_them(counter):
    """So no two counters have the same nonce."""
    before, after = (
        reference.FULL_MATRIX[:, :8].astype(int) @ struct.unpack("<8I", nonce.whole_nonce(CENTRED, n)[32:])
        for n in (0, counter)
    )
    high, low = divmod(counter, 2**24)
    assert list(after - before) == [35 * low, 35 * high, 0, 0, -35 * low, -35 * high, 0, 0, 0, 0, 0, 0]
