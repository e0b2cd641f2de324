"""Tells the operator which setting is the likely cause of a pool's failure."""

from hashrig.config import Address, PoolConfig
from hashrig.pools import Cause, Context, Outcome, Stage

_EXPLANATIONS: dict[Cause, str] = {
    "unauthorized": "the pool does not accept this login",
    "duplicate": "another rig is doing the same work, as behind a proxy that gives all one extranonce",
    "stale": "the pool's jobs are out of date, or the connection is very slow",
    "bad_time": "the pool does not allow the time in its jobs to be rolled, or its clock is wrong",
}


def likely_cause(context: Context, rejection: Outcome) -> str:
    """Why a pool would keep rejecting shares that the host has verified."""
    if rejection.cause in _EXPLANATIONS:
        return _EXPLANATIONS[rejection.cause]
    algorithm = context.algorithm
    others = " or ".join(algorithm.confused_with) or "another algorithm"
    causes = [f"the pool mines {others} rather than {algorithm.name}"]
    if not context.pool.address.http:
        multiplier = (
            f"its difficulty multiplier is not {float(context.multiplier):g} (set difficulty_multiplier)"
        )
        # Ethash pools agree on the multiplier, so there the algorithm is the likelier mistake.
        causes.insert(1 if algorithm.dataset else 0, multiplier)
        if context.format.family == "bitcoin":
            causes.append(f"its coinbase hash is not {context.format.coinbase_hash} (set coinbase_hash)")
    return ", or ".join(causes)


def hang_up_hint(awaited: Stage, address: Address, last_notice: str = "") -> str:
    """Why a pool would close the connection without answering this step."""
    if last_notice:
        return f"just before, {last_notice}"
    if awaited != "dialect":
        return "many pools hang up on a login that they do not accept, so check user and password"
    limit = "it may have banned this address, or limit how often an address connects"
    return limit if address.tls else f"does this port need TLS? If not, {limit}"


def fixed_dialect_hint(pool: PoolConfig) -> str:
    """What to write in place of a dialect that the pool does not speak."""
    address = pool.address
    if address.dialect:
        plain = f"stratum+{'ssl' if address.tls else 'tcp'}://{address.endpoint}"
        fixed = f"the scheme {address.scheme}:// fixes the dialect as {pool.dialect}"
        return f"{fixed}; write {plain} to have it detected"
    return f"the key dialect fixes it as {pool.dialect}; remove that key to have it detected"
