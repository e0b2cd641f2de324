import pytest
from hashrig_rc5_72 import hashrig_algorithms

from hashrig.testing.conformance import LoadedKernel, cases

[RC5] = hashrig_algorithms()


@pytest.mark.parametrize("case", cases("rc5-72"), ids=str)
def test_conformance(case):
    case.run()


@pytest.mark.parametrize("answer", RC5.known_answers, ids=lambda answer: answer.name)
def test_a_published_key_is_found_from_a_nearby_start(answer):
    start = (answer.nonce & ~0xFFFF) - 0x10000
    with LoadedKernel(RC5) as kernel:
        assert kernel.search(answer.work, start, 0x30000, target=0) == [answer.nonce]
