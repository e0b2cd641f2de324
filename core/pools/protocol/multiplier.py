"""Chooses the difficulty multiplier where pool programs disagree on it."""

from hashrig.algorithm.work import WorkFormat
from hashrig.pools.protocol.events import Notice
from hashrig.pools.protocol.job import Outcome

_ACCEPTS_THAT_CONFIRM = 4
_REJECTS_THAT_REFUTE = 6
_ADVICE = "With too small a one every share is accepted but earns less: set difficulty_multiplier"


class Multiplier:
    """It lasts across reconnections. No share is ever sent to test it."""

    def __init__(self) -> None:
        self.value: int | None = None
        """The multiplier of the program that the pool runs, if that replaces the algorithm's own."""
        self._program: str | None = None
        self._accepts = self._rejects = 0

    def choose(self, program: str, work_format: WorkFormat) -> Notice | None:
        """`program` is empty if it was not recognised. Gives what the operator must know, once."""
        if program == self._program or not work_format.pool_multipliers:
            return None
        self._program, self.value, self._accepts, self._rejects = program, None, 0, 0
        usual, known = work_format.multiplier, work_format.pool_multipliers
        values = sorted({value for name, value in known if name == program})
        if len(values) == 1:
            self.value = values[0]
            text = f"the pool runs {program}, so the difficulty multiplier is {self.value}, not {usual}"
            return Notice(text, warning=False)
        if values:
            listed = ", ".join(map(str, values))
            text = f"the pool runs {program}, whose difficulty multiplier depends on the coin ({listed})"
            return Notice(f"{text}; {usual} is used. {_ADVICE}")
        others = ", ".join(f"{value} at {name}" for name, value in known if value != usual)
        return Notice(f"the difficulty multiplier {usual} is used, but it can be {others}. {_ADVICE}", False)

    def refuted_by(self, outcome: Outcome) -> bool:
        """Whether this verdict ends the use of `value`, as at a pool that has changed its program's."""
        if self.value is None or self._accepts >= _ACCEPTS_THAT_CONFIRM:
            return False
        if outcome.kind == "accepted":
            self._accepts, self._rejects = self._accepts + 1, 0
        elif outcome.cause == "low_difficulty":
            self._accepts, self._rejects = 0, self._rejects + 1
        if self._rejects >= _REJECTS_THAT_REFUTE:
            self.value = None
        return self.value is None
