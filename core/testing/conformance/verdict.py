"""How a check fails. One that cannot run here raises `unittest.SkipTest`, which pytest knows too."""

from hashrig.errors import HashrigError


class Nonconformity(HashrigError):
    """An algorithm breaks the contract."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Nonconformity(complaint)
