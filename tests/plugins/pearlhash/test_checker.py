"""The host's side: vectors, proofs, and every rule that a proof can break."""

import base64
import hashlib
import json
import zlib
from dataclasses import replace
from importlib.resources import files

import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st

from hashrig.algorithm import INVALID, Work, read_vectors
from hashrig.errors import HashrigError
from hashrig_plugins.pearlhash import commitment, merkle, vectors, verifier
from hashrig_plugins.pearlhash.checker import check
from hashrig_plugins.pearlhash.proof import InvalidProof, Proof
from hashrig_plugins.pearlhash.tile import TILE
from tests.plugins.pearlhash import judge
from tests.plugins.pearlhash.products import VectorProduct
from tests.support import shared_json

HEADER = bytes(range(76))
NONCE = 0x80000001_00000003


def mined(*tile, nonce=NONCE):
    return check(Work(HEADER, solution=TILE.pack(*tile)), nonce)


@pytest.fixture(scope="module")
def document():
    return shared_json("vectors/pearlhash.json")


@pytest.fixture(scope="module")
def proof():
    return Proof.decode(mined(96, 80, 4, 8, 0, 72).extra)


def test_every_tile_of_the_vectors_has_its_hash_and_its_proof(document):
    tiles = [tile for vector in document["vectors"] for tile in vector["tiles"]]
    for answer, tile in zip(vectors.parse(document), tiles, strict=True):
        digest = check(answer.work, answer.nonce)
        assert (digest.value, digest.weight) == (int(tile["pow_hash"], 16), answer.digest.weight)
        assert hashlib.sha256(digest.extra).hexdigest() == tile["proof_sha256"]


def test_both_verifiers_take_a_published_proof(document):
    vector = document["vectors"][2]
    header, tile = bytes.fromhex(vector["header"]), vector["tiles"][0]
    data = zlib.decompress(base64.b64decode(tile["proof_zlib_base64"]))
    assert judge.verify(header, data) == (int(tile["pow_hash"], 16), vector["work_per_tile"])
    for with_or_without_the_last_byte in data, data[:-1]:
        assert verifier.tile_hash(header, Proof.decode(with_or_without_the_last_byte)) == int(
            tile["pow_hash"], 16
        )


@pytest.mark.parametrize("number", [2, 4, *(pytest.param(n, marks=pytest.mark.full) for n in (0, 1, 3))])
def test_the_transcripts_of_a_whole_product(document, number):
    vector = document["vectors"][number]
    product = VectorProduct(vector)
    a, b = product.a.astype("int32"), product.b.astype("int32")
    whole = product.all_tiles_blake3(lambda y, x: verifier.transcript(a[y], b[x], vector["rank"]))
    assert whole == vector["all_tiles_blake3"]


def test_published_seeds_and_patterns(document):
    known = document["partial"][0]
    key, root_a, root_b = (bytes.fromhex(known[name]) for name in ("job_key", "root_a", "root_b"))
    seeds = commitment.seeds(key, root_a, known["m"], root_b, known["n"])
    assert [seed.hex() for seed in seeds] == [known["seed_a"], known["seed_b"]]
    for pattern in document["patterns"]:
        for origin in range(pattern["first_origins"][-1] + 1):
            rows = [origin + offset for offset in pattern["offsets"]]
            if origin in pattern["first_origins"]:
                assert commitment.pattern(rows).hex() == pattern["bytes"]
            else:
                with pytest.raises(InvalidProof, match=f"starts at {origin}"):
                    commitment.pattern(rows)


@pytest.mark.parametrize(
    "tile", [(64, 64, 8, 8, 0, 56), (640, 768, 16, 16, 624, 0), (384, 1152, 4, 48, 4, 1104)], ids=str
)
def test_the_judge_accepts_each_paths_proofs(tile):
    digest = mined(*tile)
    assert judge.verify(HEADER, digest.extra) == (digest.value, digest.weight)


def test_every_bit_of_the_nonce_changes_the_attempt():
    roots = {Proof.decode(mined(8, 4, 8, 4, 0, 0, nonce=1 << bit >> 1).extra).a.root for bit in range(65)}
    assert len(roots) == 65


@settings(max_examples=30)
@given(data=st.data(), chunks=st.integers(2, 40) | st.just(1060))
def test_any_chunks_open_to_blake3s_root(data, chunks):
    key, content = bytes(range(32)), hashlib.shake_128(bytes(chunks)).digest(1024 * chunks)
    tree = merkle.Tree(key, [merkle.leaves(key, bytes(1024) + content[1024:], range(chunks))])
    tree = tree.with_first_chunk(content[:1024])
    indices = sorted(data.draw(st.sets(st.integers(0, chunks - 1), min_size=1, max_size=6)))
    opened = b"".join(content[1024 * index : 1024 * index + 1024] for index in indices)
    root = merkle.opened_root(key, opened, indices, chunks, tree.siblings(indices))
    assert root == tree.root == blake3(content, key=key).digest()


@pytest.mark.parametrize(
    "tile",
    [
        (64, 64, 8, 8, 64, 0),
        (64, 64, 8, 8, 4, 0),
        (64, 64, 0, 8, 0, 0),
        (2**31, 64, 8, 8, 0, 0),
        [2**32 - 1] * 6,
    ],
    ids=str,
)
def test_a_faulty_cards_tile_is_invalid(tile):
    assert mined(*tile) == INVALID


@pytest.mark.parametrize(
    ("whole", "of_a", "complaint"),
    [
        ({"rank": 64}, {}, "the rank 64"),
        ({"k": 1984}, {}, "k is 1984"),
        ({"rank": 256}, {}, "from 4096"),
        ({"m": 2**24 + 1}, {}, "more than 2"),
        ({"n": 79}, {}, "outside the product"),
        ({"m": 97}, {}, "cannot have 192 chunks"),
        ({}, {"rows": (0, 1)}, "cannot be 2 by 8"),
        ({}, {"rows": (0, 1, 2, 4)}, "no pattern"),
        ({}, {"rows": (3, 2, 1, 0)}, "no pattern"),
        ({}, {"rows": (0, 0, 0, 0)}, "no pattern"),
        ({}, {"rows": (4, 5, 6, 7)}, "not those that the tile's rows touch"),
        ({}, {"chunks": (bytes(1024),) * 8}, "do not lead to its root"),
        ({}, {"siblings": ()}, "has 0 siblings"),
    ],
)
def test_a_broken_rule_is_named(proof, whole, of_a, complaint):
    with pytest.raises(InvalidProof, match=complaint):
        verifier.tile_hash(HEADER, replace(proof, a=replace(proof.a, **of_a), **whole))


def test_an_entry_of_65_is_refused_though_its_root_is_right(proof):
    key = commitment.job_key(HEADER, 2048, 128, proof.a.rows, proof.b.rows)
    chunks = (b"\x41" * 1024,) * 8
    root = merkle.opened_root(key, b"".join(chunks), proof.a.indices, 192, proof.a.siblings)
    with pytest.raises(InvalidProof, match="an entry of A is outside"):
        verifier.tile_hash(HEADER, replace(proof, a=replace(proof.a, chunks=chunks, root=root)))


@settings(max_examples=200)
@given(data=st.data())
def test_no_damaged_proof_is_valid(proof, data):
    damaged = bytearray(proof.encode())
    outside_the_chunks = [place for place, byte in enumerate(damaged) if byte != 64]
    place = data.draw(st.sampled_from(outside_the_chunks) | st.integers(0, len(damaged) - 1))
    damaged[place] ^= data.draw(st.integers(1, 255))
    with pytest.raises(InvalidProof):
        verifier.tile_hash(HEADER, Proof.decode(damaged + data.draw(st.binary(max_size=1))))
    with pytest.raises(InvalidProof, match="ends too early"):
        Proof.decode(proof.encode()[: min(place, len(damaged) - 2)])


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"cert_version": 4}, "not of certificate version 3"),
        ({"m": 2**24}, "m: Input should be less than or equal to 8192"),
        ({"matrices": {"kind": "ones"}}, "neither zero nor splitmix64"),
        ({"tiles": [{"row": 0}]}, "'col' is missing"),
        ({"tiles": []}, "has no tiles"),
    ],
)
def test_a_malformed_vector_is_named(tmp_path, change, complaint):
    own = json.loads((files("hashrig_plugins.pearlhash") / "vectors.json").read_text())
    own["vectors"][0] |= change
    (file := tmp_path / "vectors.json").write_text(json.dumps(own))
    with pytest.raises(HashrigError, match=complaint):
        read_vectors(file, vectors.parse)
