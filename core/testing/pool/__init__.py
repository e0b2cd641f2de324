"""A local pool that validates every share, and the bases on which a plugin writes its dialect's pool side.

It shares no header-building code with `hashrig.pools`.
"""

from hashrig.testing.pool import fields
from hashrig.testing.pool.hashing import Judge
from hashrig.testing.pool.login import LoginSession
from hashrig.testing.pool.records import AcceptedShare, Faults, Refusal, SentJob
from hashrig.testing.pool.server import LocalPool
from hashrig.testing.pool.session import OpenJob, PoolSession
from hashrig.testing.pool.stratum import StratumSession

__all__ = [
    "AcceptedShare",
    "Faults",
    "Judge",
    "LocalPool",
    "LoginSession",
    "OpenJob",
    "PoolSession",
    "Refusal",
    "SentJob",
    "StratumSession",
    "fields",
]
