"""Builds the proof of a tile on the host, and verifies it as a pool will."""

from collections.abc import Sequence

from hashrig.algorithm import INVALID, Cache, Digest, Work
from hashrig_plugins.pearlhash import commitment, verifier
from hashrig_plugins.pearlhash.matrices import Filled, Matrix, Random
from hashrig_plugins.pearlhash.proof import InvalidProof, Proof
from hashrig_plugins.pearlhash.tile import DEPTH, FILL, MOST_ROWS, RANK, TILE
from hashrig_plugins.pearlhash.vectors import VectorTile


def check(work: Work, nonce: int, cache: Cache | None = None) -> Digest:
    try:
        mined = len(work.solution) == TILE.size
        proof = _mined_proof(work, nonce) if mined else _vector_proof(work)
        return Digest(verifier.tile_hash(work.header, proof), proof.encode(), verifier.weight(proof))
    except ValueError:
        return INVALID


def _mined_proof(work: Work, nonce: int) -> Proof:
    m, n, height, width, row, column = TILE.unpack(work.solution)
    if max(m, n) > MOST_ROWS:
        raise InvalidProof("no plan has such matrices")
    a, b = Filled(m, DEPTH, FILL, nonce), Filled(n, DEPTH, FILL)
    return _proof(work.header, RANK, a, b, range(row, row + height), range(column, column + width))


def _vector_proof(work: Work) -> Proof:
    tile = VectorTile.model_validate_json(work.solution)
    a: Matrix = Random(tile.m, tile.k, tile.states[0]) if tile.states else Filled(tile.m, tile.k, 0)
    b: Matrix = Random(tile.n, tile.k, tile.states[1]) if tile.states else Filled(tile.n, tile.k, 0)
    return _proof(work.header, tile.rank, a, b, tile.rows, tile.columns)


def _proof(
    header: bytes, rank: int, a: Matrix, b: Matrix, rows: Sequence[int], columns: Sequence[int]
) -> Proof:
    verifier.check_shape(a.rows, b.rows, a.k, rank, rows, columns)
    key = commitment.job_key(header, a.k, rank, rows, columns)
    return Proof(a.rows, b.rows, a.k, rank, a.open(key, rows), b.open(key, columns))
