import hashlib
from dataclasses import replace

from hashrig.algorithm import Digest, WorkFormat
from hashrig.algorithm.registry import Registry
from tests.solo.nodes import litecoind
from tests.solo.rig import job_at, solo_client, solve

MWEB_HEIGHT = 432
BIP_34_HEIGHT = 500


def scrypt(work, nonce):
    header = work.header + nonce.to_bytes(4, "little")
    return Digest(int.from_bytes(hashlib.scrypt(header, salt=header, n=1024, r=1, p=1, dklen=32), "little"))


async def test_cookie_login_and_blocks_with_mweb(tmp_path):
    algorithm = replace(Registry().algorithm("sha256d"), name="scrypt", format=WorkFormat())
    with litecoind(tmp_path) as node:
        node("createwallet", "test")
        address = node("getnewaddress")
        node("generatetoaddress", MWEB_HEIGHT - 1, address)
        node("sendtoaddress", node("getnewaddress", "", "mweb"), 1)  # The first MWEB block needs a peg-in.
        node("generatetoaddress", BIP_34_HEIGHT - MWEB_HEIGHT, address)
        sent = {node("sendtoaddress", address, 1) for _ in range(3)}
        async with solo_client(node, address, algorithm) as client:
            for height in range(BIP_34_HEIGHT, BIP_34_HEIGHT + 30):
                outcome = await client.submit(solve(await job_at(client, height), scrypt))
                assert outcome.kind == "accepted", outcome.reason
        assert node("getblockcount") == BIP_34_HEIGHT + 29
        first = node("getblock", node("getblockhash", BIP_34_HEIGHT))
    assert sent < set(first["tx"])
    assert first["mweb"]["height"] == BIP_34_HEIGHT
