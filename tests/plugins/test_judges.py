"""The independent judges at the real sizes, with light caches that they build themselves."""

import pytest

from tests.plugins.judge_shares import is_valid, judges
from tests.pools.helpers import algorithm

JUDGES = judges(small=False)


@pytest.mark.full
@pytest.mark.parametrize("name", JUDGES)
def test_a_judge_takes_a_known_answer_but_no_other_nonce_and_no_harder_target(name):
    answer = min(algorithm(name, small=False).known_answers, key=lambda answer: answer.work.epoch)
    judge, work, nonce, digest = JUDGES[name], answer.work, answer.nonce, answer.digest
    assert is_valid(judge, work, nonce, digest, digest.value)
    assert not is_valid(judge, work, nonce ^ 1, digest, digest.value)
    assert not is_valid(judge, work, nonce, digest, digest.value - 1)
