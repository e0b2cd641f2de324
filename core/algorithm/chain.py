"""How far a coin's chain has come, which decides the size of its dataset."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time


@dataclass(frozen=True)
class Chain:
    """One block of a coin's main network, from which later heights are estimated."""

    ticker: str
    height: int
    day: date
    """The day of the block at `height`."""
    block_seconds: float
    own_height: bool = True
    """False for a coin that is mined with another chain's dataset. The other fields describe that chain."""

    def height_at(self, unix_time: float) -> int:
        """A clock that is set before `day` is wrong, so the result is never below `height`."""
        since = unix_time - datetime.combine(self.day, time(12), UTC).timestamp()
        return self.height + int(max(since, 0) / self.block_seconds)
