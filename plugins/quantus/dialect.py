"""The dialect of Quantus's pools: Monero's login, 512-bit targets, and shares with the whole nonce."""

from collections.abc import Mapping

from hashrig.pools import FixedHeader, Job, LoginConversation, Nonces, PoolError, Share, fields
from hashrig_plugins.quantus.nonce import CENTRED_WORDS, COUNTER_BITS, whole_nonce

_ALGORITHM = "qpow-poseidon2"
_LONGEST_EXTRANONCE = 24
"""It leaves eight random bytes before the words that the counter moves."""


class QuantusLogin(LoginConversation):
    def read_job(self, members: Mapping[str, object]) -> Job:
        self._check_algorithm(members.get("algo"))
        name = fields.job_id(members.get("job_id"))
        mining_hash = fields.octets(members.get("mining_hash"), "mining_hash", 32)
        target = fields.target(fields.octets(members.get("target"), "the target", 64).hex(), 512)
        return Job(
            str(name),
            FixedHeader(mining_hash + self._first_nonce(members.get("extranonce"))),
            target,
            nonces=Nonces(0, 1 << COUNTER_BITS),
            difficulty=self.context.difficulty(target),
            reference=name,
        )

    def share_members(self, share: Share) -> Mapping[str, object]:
        return {
            "nonce": whole_nonce(share.work.header, share.nonce).hex(),
            "result": share.digest.extra.hex(),
        }

    def _check_algorithm(self, name: object) -> None:
        """Only some pools name it."""
        algorithm = self.context.algorithm
        known = (None, "", algorithm.name, *algorithm.aliases)
        if (name.lower() if isinstance(name, str) else name) not in known:
            raise PoolError(
                "job", f"the pool's jobs are for '{self.context.clean(name, 40)}', not {_ALGORITHM}"
            )

    def _first_nonce(self, extranonce: object) -> bytes:
        """Random bytes follow the pool's own, so rigs differ even where it gives them the same, or none."""
        prefix = b"" if extranonce is None else fields.octets(extranonce, "the extranonce")
        if len(prefix) > _LONGEST_EXTRANONCE:
            raise ValueError(f"the extranonce has more than {_LONGEST_EXTRANONCE} bytes")
        return prefix + self.context.random_bytes(32 - len(prefix)) + CENTRED_WORDS
