"""How much a pool can make the miner hold or do. docs/pools.md lists them."""

from collections import deque

LINE_BYTES = 256 << 10
JUNK_LINES = 20
"""Lines in a row that are not JSON objects."""
MERKLE_BRANCHES = 32
JOB_ID_CHARACTERS = 256
EXTRANONCE1_BYTES = 64
EXTRANONCE2_BYTES = 16
FREE_NONCE_BITS = 16
"""What a nonce prefix must leave."""
NTIME_ROLL_SECONDS = 1200
PENDING_SHARES = 1024
UNSENT_BYTES = 16 << 20
"""One share with a proof can be 200 KB."""
HTTP_REPLY_BYTES = 64 << 20
"""A full block template is tens of megabytes of JSON."""
GETWORK_REPLY_BYTES = 64 << 10
NOTICES_A_MINUTE = 30
REDIRECT_WAIT_SECONDS = 60.0
REDIRECTS_A_MINUTE = 3


class RateLimit:
    """Allows something at most `count` times in any minute."""

    def __init__(self, count: int) -> None:
        self._times: deque[float] = deque(maxlen=count)

    def allows(self, now: float) -> bool:
        if len(self._times) == self._times.maxlen and now - self._times[0] < 60:
            return False
        self._times.append(now)
        return True
