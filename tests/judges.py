"""Hash code that is not ours, in the form that `LocalPool(judge=...)` takes."""

import hashlib

import ethash
import groestlcoin_hash
import neoscrypt

from hashrig.algorithm import Digest


def _of_block_header(function):
    def judge(work, nonce):
        return Digest(int.from_bytes(function(work.header + nonce.to_bytes(4, "little")), "little"))

    return judge


def _ethash(work, nonce):
    """Knows only Ethash's real sizes: not the small dataset, nor Etchash past epoch 0."""
    final, mix = ethash.hash(work.epoch, work.header, nonce)
    return Digest(int.from_bytes(final), mix)


_groestl = _of_block_header(lambda header: groestlcoin_hash.getHash(header, len(header)))

JUDGES = {
    "sha256d": _of_block_header(lambda header: hashlib.sha256(hashlib.sha256(header).digest()).digest()),
    "groestl": _groestl,
    "diamond": _groestl,
    "neoscrypt": _of_block_header(neoscrypt.getPoWHash),
    "ethash": _ethash,
}
