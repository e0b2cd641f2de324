"""The host accepts a cycle of 42 edges and nothing else."""

import json
import random
from dataclasses import replace

import pytest

from hashrig.algorithm import INVALID, read_vectors
from hashrig.errors import HashrigError
from hashrig_plugins.cuckaroo29.checker import is_one_cycle
from hashrig_plugins.cuckaroo29.proof import SOLUTION
from tests.plugins.cuckaroo29 import judge
from tests.pools.helpers import REGISTRY, algorithm
from tests.support import shared_file, shared_json

FULL = algorithm("cuckaroo29", small=False)
BLOCK = FULL.known_answers[0]


def ring(length, first=0):
    return [(first + i // 2, first + (i + 1) // 2 % (length // 2)) for i in range(length)]


def test_the_vectors_of_every_size_pass_and_the_forgery_is_refused():
    _, answers = read_vectors(shared_file("vectors/cuckaroo29.json"), FULL.parse_vectors)
    assert [FULL.checker(a.work, a.nonce, None) for a in answers] == [a.digest for a in answers]
    assert [a.host_only for a in answers] == [False, False, True, True, True, True]
    assert answers[-1].digest == INVALID


def test_the_judge_of_the_other_tests_knows_a_real_block():
    edges = list(SOLUTION.unpack(BLOCK.work.solution))
    assert judge.proof_hash(BLOCK.work.header, BLOCK.nonce.to_bytes(8), edges, 29) == BLOCK.digest.value
    assert judge.proof_hash(BLOCK.work.header, bytes(8), edges, 29) is None


def test_any_change_to_a_proof_spoils_it():
    chance, edges = random.Random(1), SOLUTION.unpack(BLOCK.work.solution)
    changed = [edges[::-1], (edges[1], edges[0], *edges[2:]), (edges[0], *edges[:-1])]
    changed.append((*edges[:-1], edges[-1] + 2**29))
    for place in range(42):
        changed.append((*edges[:place], edges[place] ^ 1 << chance.randrange(32), *edges[place + 1 :]))
    solutions = [SOLUTION.pack(*each) for each in changed]
    for solution in *solutions, b"", BLOCK.work.solution[:-4], BLOCK.work.solution + bytes(4):
        assert FULL.checker(replace(BLOCK.work, solution=solution), BLOCK.nonce, None) == INVALID
    assert FULL.checker(BLOCK.work, BLOCK.nonce + 1, None) == INVALID


def test_only_one_whole_cycle_with_separate_sides_counts():
    assert is_one_cycle(random.Random(2).sample(ring(42), 42))
    assert not is_one_cycle(ring(20) + ring(22, first=100))
    assert not is_one_cycle(ring(20) + ring(22, first=9)), "two cycles that share nodes"
    assert not is_one_cycle([*ring(42)[:-1], (20, 99)]), "a path"
    assert not is_one_cycle([(i, (i + 1) % 42) for i in range(42)]), "a cycle only if the sides are merged"


@pytest.mark.parametrize("index", [2, 3])
def test_the_lossless_search_finds_the_vectors_cycles(index):
    vector = shared_json("vectors/cuckaroo29.json")["vectors"][index]
    sized = REGISTRY.algorithm("cuckaroo29", {"edge_bits": vector["edge_bits"]})
    work = replace(BLOCK.work, header=bytes.fromhex(vector["mining_hash"]), solution=b"")
    found = [list(sized.solutions(work, nonce, None)) for nonce in range(int(vector["nonce_hex"], 16) + 1)]
    assert found == [[]] * (len(found) - 1) + [[SOLUTION.pack(*vector["edges"])]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"edges": [1, 2]}, "42 whole numbers"),
        ({"edges": [-1] * 42}, "42 whole numbers"),
        ({"edge_bits": 99}, "from 6 to 32"),
        ({"mining_hash": "xyz"}, "hexadecimal"),
    ],
)
def test_a_malformed_vector_is_named(tmp_path, change, cause):
    vector = {"mining_hash": "00" * 32, "nonce_hex": "00", "edges": [0] * 42, "pow_hash": "00"} | change
    (file := tmp_path / "v.json").write_text(json.dumps({"algorithm": "cuckaroo29", "vectors": [vector]}))
    with pytest.raises(HashrigError, match=cause):
        read_vectors(file, FULL.parse_vectors)
