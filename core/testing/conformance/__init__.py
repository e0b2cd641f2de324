"""The checks that every algorithm passes, for `hashrig plugin test` and for pytest."""

from hashrig.testing.conformance.kernel import LoadedKernel
from hashrig.testing.conformance.suite import Case, cases
from hashrig.testing.conformance.verdict import Nonconformity

__all__ = ["Case", "LoadedKernel", "Nonconformity", "cases"]
