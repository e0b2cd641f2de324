import asyncio
import json
import subprocess

import pytest
from structlog.testing import capture_logs

from hashrig.pools.solo import source
from tests.pools.solo.nodes import bcoin, running, wait_for
from tests.pools.solo.rig import Relay, job_at, solo_client, solve, until
from tests.pools.solo.transactions import FEE, send_chain
from tests.support import HASHRIG

SEGWIT_HEIGHT = 432


def states(blocks):
    return sorted(path.suffixes[0] for path in blocks.glob("*.json"))


def test_hashrig_run_mines_thirty_blocks_in_a_row_with_transactions(address, blocks, tmp_path):
    with bcoin() as node:
        node("generatetoaddress", SEGWIT_HEIGHT, address)
        sent = send_chain(node, 1, 6)
        pool = {"url": node.url, "algorithm": "sha256d", "payout_address": address, **node.login}
        (tmp_path / "rig.yaml").write_text(json.dumps({"version": 1, "pools": [pool]}))
        with running([*HASHRIG, "run", tmp_path / "rig.yaml"], stdin=subprocess.DEVNULL) as rig:
            wait_for(lambda: node("getblockcount") >= SEGWIT_HEIGHT + 5, rig)
            sent += send_chain(node, 2, 3) + send_chain(node, 3, 4)
            wait_for(lambda: node("getblockcount") >= SEGWIT_HEIGHT + 30 and not node("getrawmempool"), rig)
            rig.terminate()
            assert rig.wait(120) == 0
        heights = range(SEGWIT_HEIGHT + 1, node("getblockcount") + 1)
        mined = [node("getblock", node("getblockhash", height), True, True)["tx"] for height in heights]
    assert len(mined) >= 30
    assert ".rejected" not in states(blocks)
    assert sorted(tx["txid"] for block in mined for tx in block[1:]) == sorted(sent)
    assert len(mined[0]) == 7
    assert round(mined[0][0]["vout"][0]["value"] * 10**8) == 1250000000 + 6 * FEE
    for height, (coinbase, *_) in zip(heights, mined, strict=True):
        assert coinbase["vin"][0]["coinbase"].startswith("02" + height.to_bytes(2, "little").hex())
        assert coinbase["vout"][0]["scriptPubKey"]["addresses"] == [address]
        assert coinbase["vout"][1]["scriptPubKey"]["hex"].startswith("6a24aa21a9ed")


async def test_thirty_blocks_before_segwit(node, address, blocks):
    start = node("getblockcount")
    async with solo_client(node, address) as client:
        for height in range(start + 1, start + 31):
            job = await job_at(client, height)
            assert job.target == source.EASIEST_TARGET
            outcomes = await asyncio.gather(*(client.submit(solve(job, roll=roll)) for roll in range(3)))
            assert [outcome.kind for outcome in outcomes] == ["accepted", "dropped", "dropped"]
    assert node("getblockcount") == start + 30
    assert states(blocks) == [".accepted"] * 30


async def test_a_long_poll_brings_the_new_tip_and_a_late_block_is_stale(node, address, monkeypatch):
    monkeypatch.setattr(source, "REFRESH_SECONDS", 3600)
    monkeypatch.setattr(source, "POLL_SECONDS", 3600)
    async with Relay(node) as relay, solo_client(relay, address, timeout="1h") as client:
        old = await job_at(client, node("getblockcount") + 1)
        await until(lambda: relay.long_polls)
        node("generatetoaddress", 1, address)
        assert (await job_at(client, old.height + 1)).clean
        outcome = await client.submit(solve(old))
    assert (outcome.kind, outcome.stale) == ("rejected", True)


async def test_a_refused_block_is_kept_and_does_not_stand_in_the_next_ones_way(node, address, blocks):
    async with solo_client(node, address) as client:
        job = await job_at(client, node("getblockcount") + 1)
        refused = await client.submit(solve(job, good=False))
        assert (await client.submit(solve(job))).kind == "accepted"
    assert (refused.kind, refused.reason) == ("rejected", "high-hash; is sha256d this chain's algorithm?")
    assert states(blocks) == [".accepted", ".rejected"]


async def test_a_block_is_on_disk_before_it_is_sent_and_is_retried_until_answered(node, address, blocks):
    fates, on_disk = ["fail", "starting", "lose the answer", "pass"], []

    def on_block(block):
        on_disk.extend(
            json.loads(path.read_text())["block"] == block for path in blocks.glob("*.pending.json")
        )
        return fates.pop(0)

    async with Relay(node) as relay, solo_client(relay, address) as client:
        relay.on_block = on_block
        job = await job_at(client, node("getblockcount") + 1)
        assert (await client.submit(solve(job))).kind == "accepted"
    assert on_disk == [True] * 4
    assert (node("getblockcount"), states(blocks)) == (job.height, [".accepted"])


async def test_the_next_run_sends_an_unanswered_block_and_leaves_unreadable_files(node, address, blocks):
    async with Relay(node) as relay:
        relay.on_block = lambda _: "fail"
        async with solo_client(relay, address) as client:
            job = await job_at(client, node("getblockcount") + 1)
            sending = asyncio.create_task(client.submit(solve(job)))
            (saved,) = await until(lambda: list(blocks.glob("*.pending.json")))
        assert (await sending).kind == "dropped"
        assert node("getblockcount") == job.height - 1
        for name, content in (("0", "{"), ("1", '{"version": 2}')):
            saved.with_name(saved.name.replace(".pending", f"{name}.pending")).write_text(content)

        relay.on_block = lambda _: "pass"
        with capture_logs() as log:
            async with solo_client(relay, address) as client:
                await job_at(client, job.height + 1)
    assert node("getblockcount") == job.height
    assert states(blocks) == [".accepted", ".pending", ".pending"]
    assert [line["event"] for line in log].count("cannot read a saved block") == 2


async def test_a_block_is_sent_even_if_it_cannot_be_saved(node, address, blocks):
    async with solo_client(node, address) as client:
        job = await job_at(client, node("getblockcount") + 1)
        blocks.rmdir()
        blocks.write_text("a file in the folder's place")
        assert (await client.submit(solve(job))).kind == "accepted"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"payout_address": "1BoatSLRHtKNngkdXEeobR76b53LETtpyT"}, "is not valid on its chain"),
        ({"password": "wrong"}, "refused the login"),
        ({"coinbase_hash": "sha256"}, "would refuse our blocks: bad-txnmrklroot; check algorithm"),
    ],
)
async def test_no_work_starts_on_a_wrong_setting(node, address, options, message):
    async with solo_client(node, address, **options) as client:
        await until(lambda: client.state in ("down", "ready"))
        assert message in client.reason
        assert client.jobs == 0
