import contextlib
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.pools import Context, NewJob, PoolError, Reply
from hashrig.pools.solo.block import Payout, compact_size, height_script, read_template
from hashrig.pools.solo.source import SoloSource
from tests.pools.helpers import algorithm, pool_config
from tests.testing.pool.wire import sha256d

PAYOUT = Payout(b"\x51", "sha256d", version_rolling=True)
TEMPLATE = {
    "version": 0x20000000,
    "rules": ["csv"],
    "previousblockhash": "00" * 31 + "01",
    "bits": "207fffff",
    "target": "7fffff" + "00" * 29,
    "curtime": 1700000000,
    "height": 500,
    "coinbasevalue": 5000000000,
    "default_witness_commitment": "6a24aa21a9ed" + "cc" * 32,
    "transactions": [],
}


def candidate(payout=PAYOUT, salt=b"salt", **changes):
    return read_template(TEMPLATE | changes, payout, salt)


@pytest.mark.parametrize(
    ("height", "script"),
    [
        (1, "51"),
        (16, "60"),
        (17, "0111"),
        (127, "017f"),
        (128, "028000"),
        (500, "02f401"),
        (32768, "03008000"),
    ],
)
def test_the_height_is_the_shortest_script_number(height, script):
    assert height_script(height).hex() == script
    assert candidate(height=height).headers.coinbase(0)[42:].hex().startswith(script)


def test_compact_sizes():
    assert [compact_size(n).hex() for n in (252, 253, 65535, 65536)] == [
        "fc",
        "fdfd00",
        "fdffff",
        "fe00000100",
    ]


@given(st.integers(0, 40), st.sampled_from(["sha256", "sha256d"]))
def test_the_merkle_root_is_that_of_the_whole_tree(count, coinbase_hash):
    txids = [sha256d(bytes([n])) for n in range(count)]
    transactions = [{"txid": txid[::-1].hex(), "hash": "00" * 32, "data": ""} for txid in txids]
    block = candidate(Payout(b"\x51", coinbase_hash, False), transactions=transactions).block(5, 0, 9)
    assert block[80] == count + 1
    level = [sha256(block[81:]).digest() if coinbase_hash == "sha256" else sha256d(block[81:]), *txids]
    while len(level) > 1:
        level += level[-1:] * (len(level) % 2)
        level = [sha256d(level[i] + level[i + 1]) for i in range(0, len(level), 2)]
    assert block[36:68] == level[0]


def test_the_commitment_and_the_witness_wait_for_the_segwit_rule():
    commitment = TEMPLATE["default_witness_commitment"]
    assert commitment not in candidate().block(0, 0, 0).hex()
    block = candidate(rules=["!segwit"], mweb="abcd").block(0, 0, 0).hex()
    assert block[162:174] == "010000000001"
    assert block.endswith(commitment + "0120" + "00" * 32 + "00000000" + "01abcd")


@pytest.mark.parametrize(
    "changes",
    [
        {"rules": [], "weightlimit": 4000000},
        {"rules": None, "transactions": [{"txid": "11" * 32, "data": "0200000000010155"}]},
    ],
)
def test_segwit_is_seen_without_its_rule(changes):
    block = candidate(**changes).block(0, 0, 0).hex()
    assert block[162:174] == "010000000001"
    assert TEMPLATE["default_witness_commitment"] + "0120" + "00" * 32 in block


@pytest.mark.parametrize("active", [True, False])
async def test_a_proposal_corrects_what_the_template_suggests_about_segwit(active):
    class Node:
        async def call(self, method, params, timeout=None):
            if method == "validateaddress":
                return Reply({"isvalid": True, "scriptPubKey": "51"})
            if "data" not in params[0]:
                return Reply(TEMPLATE | ({} if active else {"weightlimit": 4000000}))
            has_witness = params[0]["data"][170:174] == "0001"
            return Reply(None if has_witness == active else "unexpected-witness")

    def emit(event):
        if isinstance(event, NewJob):
            assert (TEMPLATE["default_witness_commitment"] in event.job.template.tail.hex()) == active
            raise PoolError("job", "seen")

    context = Context(pool_config("http://127.0.0.1:1", payout_address="a"), algorithm("sha256d"))
    with pytest.raises(PoolError, match="seen"):
        await SoloSource(context, Node()).run(emit)


def test_rigs_with_one_address_hash_different_headers():
    assert candidate(salt=b"a").headers.header(0, 0) != candidate(salt=b"b").headers.header(0, 0)


@pytest.mark.parametrize(
    ("version", "mask"), [(0x20000000, 0x1FFFE000), (0x30000000, 0x0FFFE000), (0x10004, 0)]
)
def test_only_version_bits_without_a_meaning_are_rolled(version, mask):
    assert candidate(version=version).headers.version_mask == mask


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rules": ["!signet"]}, "needs the rule 'signet'"),
        ({"masternode": [{"amount": 1}]}, "needs 'masternode' in the coinbase"),
        ({"coinbasevalue": None}, "coinbasevalue is not a number"),
        ({"transactions": [{"txid": "00" * 32}]}, "data is not hex"),
    ],
)
def test_a_template_that_cannot_give_a_valid_block_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        candidate(**changes)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0af!x"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["txid", "data", "flags"]), inner),
    max_leaves=5,
)


@given(st.sampled_from([*TEMPLATE, "mweb", "coinbaseaux", "mintime", "longpollid"]), _JSON)
def test_any_value_gives_a_block_or_a_value_error(key, value):
    with contextlib.suppress(ValueError):
        assert 2 <= candidate(**{key: value}).headers.coinbase(0)[41] <= 100
