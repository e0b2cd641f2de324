"""A local pool that validates every share. It shares no header-building code with `hashrig.pools`."""

from hashrig.testing.pool.judging import Judge
from hashrig.testing.pool.records import AcceptedShare, Faults, SentJob
from hashrig.testing.pool.server import LocalPool

__all__ = ["AcceptedShare", "Faults", "Judge", "LocalPool", "SentJob"]
