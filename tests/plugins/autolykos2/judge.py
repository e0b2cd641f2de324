"""Autolykos2 from its specification. It shares no code with the plugin."""

from Crypto.Hash import BLAKE2b

from hashrig.algorithm import Digest

M = b"".join(number.to_bytes(8) for number in range(1024))


def table_length(height):
    length = 1 << 26
    for _ in range(614_400, min(height, 4_198_400) + 1, 51_200):
        length = length // 100 * 105
    return length


def autolykos2(work, nonce, length, reads=None):
    """The table has `length` elements. Each one that is read is noted in `reads`."""

    def digest(*parts):
        return BLAKE2b.new(data=b"".join(parts), digest_bytes=32).digest()

    def element(number):
        index = int.from_bytes(number) % length
        if reads is not None:
            reads.append((index, 1))
        return digest(index.to_bytes(4), work.height.to_bytes(4), M)[1:]

    seed = digest(element(digest(work.header, nonce.to_bytes(8))[24:]), work.header, nonce.to_bytes(8))
    total = sum(int.from_bytes(element((seed[k:] + seed)[:4])) for k in range(32))
    return Digest(int.from_bytes(digest(total.to_bytes(32))))


def real_judge(work, nonce):
    return autolykos2(work, nonce, table_length(work.height))


def small_judge(work, nonce):
    return autolykos2(work, nonce, table_length(work.height) // 16381)
