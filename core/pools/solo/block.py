"""Turns a node's block template into headers to hash, and a solved header into a block. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hashrig.pools import fields
from hashrig.pools.dialects.coinbase import CoinbaseTemplate, sha256d

RULES = ("mweb", "segwit")
"""What the node is told that we support. A node ignores a rule that it does not have."""

_RULES_NEEDING_NOTHING = ("csv", "taproot")
_FURTHER_PAYMENTS = ("masternode", "superblock", "payee", "coinbase_payload")
_EXTRANONCE_BYTES = 8
_MAX_FLAG_BYTES = 64
"""The coinbase script holds 100 bytes, and the height, the salt and the extranonce take up to 25."""
_VERSION_BITS_SCHEME = 0b001
_FREE_VERSION_BITS = 0x1FFFE000  # BIP 320
_LOCK_TIME = bytes(4)


def compact_size(number: int) -> bytes:
    if number < 0xFD:
        return bytes([number])
    marker, size = (b"\xfd", 2) if number <= 0xFFFF else (b"\xfe", 4)
    return marker + number.to_bytes(size, "little")


def _sized(data: bytes) -> bytes:
    return compact_size(len(data)) + data


def height_script(height: int) -> bytes:
    """BIP 34: the height as a script number."""
    if height <= 16:
        return bytes([0x50 + height])
    return _sized(height.to_bytes(height.bit_length() // 8 + 1, "little"))


def merkle_branches(txids: Sequence[bytes]) -> tuple[bytes, ...]:
    """The coinbase's partner at each level of the tree, given the transactions that follow it."""
    branches, level = [], list(txids)
    while level:
        branches.append(level[0])
        rest = level[1:] + level[-1:]  # A last odd node pairs with itself.
        level = [sha256d(left + right) for left, right in zip(rest[::2], rest[1::2], strict=False)]
    return tuple(branches)


@dataclass(frozen=True)
class Payout:
    """The rig's own choices for a block, which no template gives."""

    script: bytes
    coinbase_hash: str
    version_rolling: bool
    segwit: bool | None = None
    """What the node has said to a proposal, for the templates that do not show whether segwit is active."""


@dataclass(frozen=True)
class Candidate:
    """A block that lacks only its proof of work."""

    height: int
    target: int
    headers: CoinbaseTemplate
    segwit: bool
    transaction_count: int
    body: bytes = field(repr=False)
    """The bytes that follow the coinbase."""
    long_poll_id: str | None

    def block(self, roll: int, version: int, nonce: int) -> bytes:
        coinbase = self.headers.coinbase(roll)
        if self.segwit:
            witness = b"\x01" + _sized(bytes(32))
            coinbase = coinbase[:4] + b"\x00\x01" + coinbase[4:-4] + witness + _LOCK_TIME
        header = self.headers.header(roll, version) + nonce.to_bytes(4, "little")
        return header + compact_size(1 + self.transaction_count) + coinbase + self.body


def read_template(template: object, payout: Payout, salt: bytes) -> Candidate:
    """`salt` keeps rigs that share an address from hashing the same headers. Raises ValueError."""
    if not isinstance(template, dict):
        raise ValueError("the result is not an object")
    height = fields.whole(template.get("height"), "height", 1, 2**31 - 1)
    transactions = [
        _transaction(item) for item in fields.items(template.get("transactions"), 0, "transactions")
    ]
    segwit = _has_segwit(template, transactions, payout.segwit)
    body = b"".join(data for _, data in transactions)
    if template.get("mweb"):
        body += b"\x01" + fields.octets(template["mweb"], "mweb")

    script = height_script(height) + _flags(template) + _sized(salt) + bytes([_EXTRANONCE_BYTES])
    spends_nothing = b"\x01" + bytes(32) + b"\xff" * 4
    version = fields.whole(template.get("version"), "version", 0, 2**32 - 1)
    rollable = payout.version_rolling and version >> 29 == _VERSION_BITS_SCHEME
    headers = CoinbaseTemplate(
        version=version,
        previous=fields.octets(template.get("previousblockhash"), "previousblockhash", 32)[::-1],
        head=b"\x01\x00\x00\x00" + spends_nothing + bytes([len(script) + _EXTRANONCE_BYTES]) + script,
        extranonce2_size=_EXTRANONCE_BYTES,
        tail=b"\xff" * 4 + _outputs(template, payout.script, segwit) + _LOCK_TIME,
        branches=merkle_branches([txid for txid, _ in transactions]),
        time=max(
            fields.whole(template.get("curtime"), "curtime", 0, 2**32 - 1),
            fields.whole(template.get("mintime", 0), "mintime", 0, 2**32 - 1),
        ),
        bits=fields.hex_number(template.get("bits"), "bits", 32),
        coinbase_hash=payout.coinbase_hash,
        version_mask=_FREE_VERSION_BITS & ~version if rollable else 0,
    )
    long_poll_id = template.get("longpollid")
    return Candidate(
        height,
        fields.target(template.get("target")),
        headers,
        segwit,
        len(transactions),
        body,
        long_poll_id if isinstance(long_poll_id, str) else None,
    )


def _has_segwit(
    template: Mapping[str, Any], transactions: Sequence[tuple[bytes, bytes]], known: bool | None
) -> bool:
    """Whether the block needs the commitment and the coinbase's witness.

    bcoin offers a commitment before segwit, and refuses a witness then. Feathercoin lists no rule with
    segwit active. Both send `weightlimit` only once it is.
    """
    certain = "segwit" in _rules(template) or any(data[4:5] == b"\x00" for _, data in transactions)
    likely = "weightlimit" in template if known is None else known
    return (certain or likely) and bool(template.get("default_witness_commitment"))


def _rules(template: Mapping[str, Any]) -> list[str]:
    """The active rules. A "!" marks one that a miner must understand to make a valid block."""
    rules = [str(rule) for rule in fields.items(template.get("rules") or [], 0, "rules")]
    for rule in rules:
        if rule.startswith("!") and rule[1:] not in RULES + _RULES_NEEDING_NOTHING:
            raise ValueError(f"the chain needs the rule '{rule[1:]}', which hashrig does not support")
    for key in _FURTHER_PAYMENTS:
        if template.get(key):
            raise ValueError(f"the chain needs '{key}' in the coinbase, which hashrig does not support")
    return [rule.removeprefix("!") for rule in rules]


def _transaction(item: object) -> tuple[bytes, bytes]:
    """A transaction's id in header order, and its bytes. Nodes from before segwit call the id "hash"."""
    if not isinstance(item, dict):
        raise ValueError("a transaction is not an object")
    txid = fields.octets(item.get("txid", item.get("hash")), "a transaction's txid", 32)
    return txid[::-1], fields.octets(item.get("data"), "a transaction's data")


def _flags(template: Mapping[str, Any]) -> bytes:
    """What the node asks to have in the coinbase script, if it fits."""
    wanted = template.get("coinbaseaux")
    values = wanted.values() if isinstance(wanted, dict) else ()
    flags = b"".join(fields.octets(value, "coinbaseaux") for value in values)
    return _sized(flags) if 0 < len(flags) <= _MAX_FLAG_BYTES else b""


def _outputs(template: Mapping[str, Any], script: bytes, segwit: bool) -> bytes:
    reward = fields.whole(template.get("coinbasevalue"), "coinbasevalue", 0, 2**63 - 1)
    outputs = [reward.to_bytes(8, "little") + _sized(script)]
    if segwit:
        commitment = fields.octets(template["default_witness_commitment"], "default_witness_commitment")
        outputs.append(bytes(8) + _sized(commitment))
    return compact_size(len(outputs)) + b"".join(outputs)
