"""Test cases that distributed.net publishes. The first is RSA's practice contest."""

from hashrig.algorithm import Digest, KnownAnswer, Work

from .cipher import HEADER


def _answer(key: int, iv: int, plain: int, cipher: int) -> KnownAnswer:
    """A block is written as its first word, then its second."""
    header = HEADER.pack(*divmod(plain ^ iv, 2**32), *divmod(cipher, 2**32), key >> 64)
    return KnownAnswer(f"key {key:018X}", Work(header), key % 2**64, Digest(0))


KNOWN_ANSWERS = (
    _answer(0xC90C0353C0D4E1FE85, 0x1F59CE07_419A1486, 0x20656854_6E6B6E75, 0x562D285A_2FB7852A),
    _answer(0xDEEE0C6279BF66F898, 0x8F0FC4D4_5C7BE413, 0x1850EA58_0E02AEE8, 0x9D745D16_B796FAAB),
    _answer(0x0F556979E76C009260, 0xE72C642E_0E04E4B2, 0x6ABACC4B_1D8EDBC6, 0x9C0C50A7_2D44E127),
    _answer(0x9ED8B648C600003A3C, 0x776E94A7_C5DB4564, 0x128A1B81_02571D50, 0x313F939B_55CD7EC3),
    _answer(0xC8B36311000000EAF0, 0x47CCD4B9_6269DF39, 0x58EDDE48_6F32CEBB, 0x2C35BB51_4B79164F),
    _answer(0xFE4008000000006F64, 0xC8CDE36E_E1B8EF64, 0x95B4A79E_4605BD3C, 0xE72B0870_80EB3E89),
    _answer(0x28690000000000204D, 0x45214BFC_D9B533E2, 0xDF213C23_A6CA9EA4, 0x47BA33D7_DFFE0F22),
)
