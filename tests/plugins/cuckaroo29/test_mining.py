"""`hashrig run` over a real socket, against a pool that shares no code with the plugin."""

import json

from tests.mining.rig import Rig
from tests.plugins.cuckaroo29 import judge
from tests.pools.helpers import line, listening

PREFIX = "000000000000"
BLOB = (321).to_bytes(32)
"""With that prefix a rig starts at the nonce 0, whose graph has two cycles for this mining hash."""


class JudgingPool:
    def __init__(self):
        self.verdicts = []

    async def __call__(self, reader, writer):
        async for text in reader:
            request, result = json.loads(text), {"status": "OK"}
            if request["method"] == "login":
                job = {"job_id": "1", "blob": BLOB.hex(), "target": "ff" * 8, "algo": "c29", "xn": PREFIX}
                result |= {"id": "s", "job": job}
            elif request["method"] == "submit":
                share = request["params"]
                value = judge.proof_hash(BLOB, bytes.fromhex(share["nonce"]), share["pow"], 15)
                self.verdicts.append((int(share["nonce"], 16), value, value == int(share["result"], 16)))
            writer.write(line({"id": request["id"], "error": None, "result": result}))


async def test_shares_are_valid_two_proofs_are_two_shares_and_rates_are_in_graphs(tmp_path):
    pool = JudgingPool()
    async with listening(pool) as port:
        pools = [{"url": f"127.0.0.1:{port}", "algorithm": "c29", "user": "wallet.rig"}]
        config = {"pools": pools, "algorithms": {"cuckaroo29": {"edge_bits": 15}}}
        async with Rig(tmp_path, config, toy=False) as rig:
            await rig.until(lambda: len(rig.seen("share accepted")) >= 4)
            totals = await rig.stop()
    assert all(right for _, _, right in pool.verdicts)
    assert len({value for nonce, value, _ in pool.verdicts if nonce == 0}) == 2
    assert totals["rejected"] == 0
    (summary,) = rig.seen("final summary")
    assert (summary["unit"], summary["hardware_errors"], summary["restarts"]) == ("g", 0, 0)
    assert round(summary["share_rate"] / summary["rate"] * summary["hashes"]) == 42 * summary["accepted"]
