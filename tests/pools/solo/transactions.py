"""Transactions that need no key: they spend to and from the script "true"."""

import struct
from hashlib import sha256

from tests.pools.solo.nodes import wait_for

ANYONE = b"\x51"
FEE = 20000
_TO_ANYONE_BY_WITNESS = b"\x00\x20" + sha256(ANYONE).digest()


def _spend(txid, value, by_witness):
    unlock = b"\x01" + ANYONE
    script = b"" if by_witness else unlock
    inputs = b"\x01" + bytes.fromhex(txid)[::-1] + struct.pack("<IB", 0, len(script)) + script + b"\xff" * 4
    outputs = struct.pack("<BQB", 1, value, len(_TO_ANYONE_BY_WITNESS)) + _TO_ANYONE_BY_WITNESS
    body = b"\x00\x01" + inputs + outputs + b"\x01" + unlock if by_witness else inputs + outputs
    return (struct.pack("<I", 1) + body + bytes(4)).hex()


def send_chain(node, height, count):
    """Spends the coinbase at `height`, and then each new output with a witness. Returns the txids."""
    coinbase = node("getblock", node("getblockhash", height), True, True)["tx"][0]
    txids, value = [coinbase["txid"]], round(coinbase["vout"][0]["value"] * 10**8)
    for step in range(count):
        txids.append(
            node("sendrawtransaction", _spend(txids[-1], value - FEE * (step + 1), by_witness=step > 0))
        )
        # A running rig may mine it before it is ever seen in the mempool. Its output shows in either place.
        wait_for(lambda: node("gettxout", txids[-1], 0, True))
    return txids[1:]
