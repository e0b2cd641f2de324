from tests.mining.rig import Rig
from tests.pools.solo.nodes import litecoind

MWEB_HEIGHT = 432
BIP_34_HEIGHT = 500
BLOCKS = 30


async def test_scrypt_blocks_in_a_row_with_cookie_login_and_mweb(tmp_path):
    with litecoind(tmp_path) as node:
        node("createwallet", "test")
        address, payout = node("getnewaddress"), node("getnewaddress")
        node("generatetoaddress", MWEB_HEIGHT - 1, address)
        node("sendtoaddress", node("getnewaddress", "", "mweb"), 1)  # The first MWEB block needs a peg-in.
        node("generatetoaddress", BIP_34_HEIGHT - MWEB_HEIGHT, address)
        sent = {node("sendtoaddress", address, 1) for _ in range(3)}
        pool = {"url": node.url, "algorithm": "scrypt", "payout_address": payout, **node.login}
        async with Rig(tmp_path, {"pools": [pool]}, toy=False) as rig:
            await rig.until(lambda: len(rig.seen("share accepted")) >= BLOCKS)
            totals = await rig.stop()
        blocks = [node("getblock", node("getblockhash", BIP_34_HEIGHT + n), 2) for n in range(BLOCKS)]
    (summary,) = rig.seen("final summary")
    assert (totals["rejected"], summary["hardware_errors"]) == (0, 0), rig.tail()
    assert all(block["tx"][0]["vout"][0]["scriptPubKey"]["addresses"] == [payout] for block in blocks)
    assert sent < {transaction["txid"] for transaction in blocks[0]["tx"]}
    assert blocks[0]["mweb"]["height"] == BIP_34_HEIGHT
