from dataclasses import replace

import pytest

from hashrig.pools import Outcome, Reply


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ([21, "Job not found"], "stale"),
        ([21], "stale"),
        ([21, "Duplicate share"], "duplicate"),
        ("low difficulty share of 0.0123", "low_difficulty"),
        ({"code": 24, "message": "Unauthorized worker"}, "unauthorized"),
        ([23, "Invalid time rolling"], "bad_time"),
        (True, "other"),
    ],
)
def test_a_pools_words_give_the_cause(error, cause):
    outcome = Reply.of({"error": error}).outcome()
    assert (outcome.kind, outcome.cause, outcome.stale) == ("rejected", cause, cause == "stale")


def test_an_outcome_in_the_released_form_gets_its_cause_once():
    assert Outcome("accepted", "stale", 0.1, True).cause == "none"
    assert Outcome("dropped", "", None, True).cause == "stale"
    assert Outcome("dropped", "a duplicate connection").cause == "other"
    assert replace(Outcome("rejected", "Duplicate share"), reason="expired").cause == "duplicate"
