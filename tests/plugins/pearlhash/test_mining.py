"""`hashrig run` over real sockets, against pools that share no code with the plugin."""

import base64
import gzip
import json

from tests.mining.rig import Rig
from tests.plugins.pearlhash import judge
from tests.pools.helpers import line, listening

TARGET = 2**226


class JudgingPool:
    def __init__(self, encoding):
        self.encoding, self.headers, self.verdicts = encoding, [], []

    def announce(self, version):
        self.headers.append(bytes([len(self.headers)]) * 76)
        job = {
            "job_id": str(len(self.headers) - 1),
            "header": self.headers[-1].hex(),
            "target": f"{TARGET:064x}",
        }
        self.writer.write(
            line({"id": None, "method": "mining.notify", "params": job | {"cert_version": version}})
        )

    async def __call__(self, reader, writer):
        self.writer = writer
        async for text in reader:
            request = json.loads(text)
            if request["method"] == "mining.submit":
                self.judge(request["params"])
            writer.write(line({"id": request["id"], "error": None, "result": True, "type": self.encoding}))
            if request["method"] == "mining.authorize":
                self.announce(4 if self.headers else 3)

    def judge(self, params):
        proof, job = base64.b64decode(params["plain_proof"], validate=True), int(params["job_id"])
        try:
            value, weight = judge.verify(
                self.headers[job], gzip.decompress(proof) if self.encoding == "v2" else proof
            )
        except (AssertionError, LookupError, OSError) as error:
            self.verdicts.append((job, repr(error)))
        else:
            self.verdicts.append((job, "accepted" if value <= TARGET * weight else "low difficulty"))


async def test_shares_are_valid_and_a_fork_moves_the_card_to_its_next_pool(tmp_path):
    first, second = JudgingPool("v2"), JudgingPool("plain")
    async with listening(first, limit=2**20) as one, listening(second, limit=2**20) as two:
        pools = [
            {"url": f"127.0.0.1:{port}", "algorithm": "pearl", "user": "prl1abc.rig"} for port in (one, two)
        ]
        async with Rig(tmp_path, {"pools": pools}, toy=False) as rig:
            await rig.until(lambda: first.verdicts)
            first.announce(3)
            await rig.until(lambda: first.verdicts[-1][0] == 1)
            first.announce(4)
            await rig.until(lambda: len(second.verdicts) >= 2)
            await rig.stop()
    assert set(first.verdicts) == {(0, "accepted"), (1, "accepted")}
    assert set(second.verdicts) == {(0, "accepted")}
    assert any(
        "certificate version 4, and hashrig mines only version 3" in str(event) for event in rig.events
    )
    rig.assert_no_faults()
