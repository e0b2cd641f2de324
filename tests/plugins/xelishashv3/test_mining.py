"""`hashrig run` over a real socket, against a pool that shares no code with the plugin."""

import json

from tests.mining.rig import Rig
from tests.plugins.xelishashv3 import judge
from tests.pools.helpers import line, listening

DIFFICULTY, TIME, KEY = 512, 0x1A1F59E37EA, bytes(range(32))


class JudgingPool:
    def __init__(self):
        self.blocks, self.verdicts = 0, []

    def push(self, method, params):
        self.writer.write(line({"id": None, "method": method, "params": params}))

    def announce(self):
        self.blocks += 1
        self.push("mining.notify", [str(self.blocks), f"{TIME:X}", f"{self.blocks:064x}", "xel/v3", True])

    async def __call__(self, reader, writer):
        self.writer = writer
        async for text in reader:
            request = json.loads(text)
            result = ["s", "beef", 2, KEY.hex()] if request["method"] == "mining.subscribe" else True
            writer.write(line({"id": request["id"], "result": result}))
            if request["method"] == "mining.authorize":
                self.push("mining.set_difficulty", [DIFFICULTY])
                self.announce()
            elif request["method"] == "mining.submit":
                _, block, nonce = request["params"]
                work = bytes.fromhex(f"{int(block):064x}{TIME:016x}{nonce}beef{'00' * 30}") + KEY
                self.verdicts.append((int(block), judge.pow_hash(work, 640) * DIFFICULTY < 2**256))


async def test_shares_are_valid_across_blocks_that_cut_batches_short(tmp_path):
    pool = JudgingPool()
    async with listening(pool) as port:
        pools = [{"url": f"127.0.0.1:{port}", "algorithm": "XEL", "user": "xel:abc.rig"}]
        config = {"pools": pools, "algorithms": {"xelishashv3": {"scratchpad": "small"}}}
        async with Rig(tmp_path, config, toy=False) as rig:
            for _ in range(4):
                await rig.until(lambda: pool.verdicts and pool.verdicts[-1][0] == pool.blocks)
                pool.announce()
            totals = await rig.stop()
    assert all(right for _, right in pool.verdicts)
    assert totals["rejected"] == 0
    assert [summary["hardware_errors"] + summary["restarts"] for summary in rig.seen("final summary")] == [0]
