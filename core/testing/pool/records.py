"""The pool's records of jobs and shares, its refusals and its fault switches."""

from dataclasses import dataclass

from hashrig.algorithm import Digest, Work

_ERRORS = {
    "malformed": (20, "Malformed request"),
    "wrong-mix": (20, "Invalid mix hash"),
    "invalid-proof": (20, "Invalid proof"),
    "refused": (20, "Share refused"),
    "unknown-method": (20, "Unknown method"),
    "internal": (20, "Internal error of the pool"),
    "stale": (21, "Job not found (stale)"),
    "duplicate": (22, "Duplicate share"),
    "low-difficulty": (23, "Low difficulty share"),
    "unauthorized": (24, "Unauthorized worker"),
    "not-subscribed": (25, "Not subscribed"),
}


class Refusal(Exception):
    """Raise it to refuse one request. For a share, `outcome` is the key that it is counted under."""

    def __init__(self, outcome: str, detail: str = "") -> None:
        self.outcome = outcome
        self.code, text = _ERRORS[outcome]
        super().__init__(f"{text}: {detail}" if detail else text)

    def stratum_reply(self) -> dict[str, object]:
        return {"result": None, "error": [self.code, str(self), None]}


@dataclass(frozen=True)
class SentJob:
    id: str
    time: float
    """`time.time()` when it was sent."""
    target: int
    clean: bool
    epoch: int
    height: int


@dataclass(frozen=True)
class AcceptedShare:
    job: SentJob
    time: float
    """`time.time()` when it arrived."""
    user: str
    work: Work
    nonce: int
    digest: Digest


@dataclass
class Faults:
    """Switches for testing a miner. They may be flipped at any time."""

    refuse_connections: bool = False
    """Close each new connection at once."""
    refuse_logins: bool = False
    silent: bool = False
    """Stay connected, but send nothing and ignore what arrives."""
    ignore_shares: bool = False
    """Go on sending jobs, but answer no share."""
    reject_shares: bool = False
    wrong_ids: bool = False
    """Give every refusal the id 999."""
    no_pushes: bool = False
    """Send no job that was not asked for, in a dialect that can ask."""
