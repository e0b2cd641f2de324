"""The Stratum of Ergo pools. A job names its height, and gives the share target in decimal digits."""

import re

from hashrig.pools import Context, FixedHeader, Job, NoncePrefixStratum, Notice, Outcome, Share, fields
from hashrig_plugins.autolykos2.table import LAST_HEIGHT


def _boundary(value: object) -> int:
    """A share's hash must be below it."""
    if re.fullmatch("[0-9]{1,78}", digits := str(value)) and 1 < int(digits) <= 2**256:
        return int(digits)
    raise ValueError("the target is not a decimal number from 2 to 2^256")


class ErgoStratum(NoncePrefixStratum):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._difficulty_was_odd = False
        self.handlers["mining.set_difficulty"] = self._note_difficulty

    def on_notify(self, params: object) -> None:
        name, height, message, _, _, _, boundary, *rest = fields.items(params, 7)
        name, height = fields.job_id(name), fields.whole(height, "the height", 0, LAST_HEIGHT)
        target = max(1, min(int(_boundary(boundary) * self.context.multiplier), 2**256) - 1)
        job = Job(
            str(name),
            FixedHeader(fields.octets(message, "the message", 32)),
            target,
            clean=any(map(fields.flag, rest[1:2])) or self.job is None or self.job.height != height,
            epoch=height,
            height=height,
            difficulty=self.context.difficulty(target),
            reference=name,
        )
        self.announce(job)

    def submit(self, share: Share) -> int | Outcome:
        # The time is not hashed, but pools refuse an empty one.
        solution = [self.nonce_after_prefix(share), "undefined", f"{share.nonce:016x}"]
        return self.request_verdict("mining.submit", [self.context.user, share.job.reference, *solution])

    def _note_difficulty(self, params: object) -> None:
        """Most pools announce 1. At some of the others, a job has the block's target and this scales it."""
        difficulty = fields.number(fields.items(params, 1)[0], "the difficulty")
        if difficulty > 1 and self.context.multiplier == 1 and not self._difficulty_was_odd:
            self._difficulty_was_odd = True
            advice = f"if shares are far too rare, set difficulty_multiplier to {float(difficulty):.15g}"
            self.emit(Notice(f"the pool announces a difficulty beside each job's target; {advice}"))
