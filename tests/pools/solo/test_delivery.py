"""A found block reaches the node whatever the disk and the event loop's threads are doing."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from hashrig import storage
from hashrig.pools import Reply
from hashrig.pools.solo import delivery
from hashrig.pools.solo.store import FoundBlock

BLOCK = FoundBlock(7, bytes(81))
CONTEXT = SimpleNamespace(
    algorithm=SimpleNamespace(name="sha256d"), pool=SimpleNamespace(name="n", address="n")
)


class AcceptingNode:
    async def call(self, method, _params):
        return Reply(None if method == "submitblock" else BLOCK.header.hex())


@pytest.fixture
def hang(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path))
    released, threads = threading.Event(), []

    def hang(*_):
        threads.append(threading.current_thread())
        released.wait(60)
        return tmp_path

    hang.threads, hang.release = threads, released.set
    yield hang
    released.set()


async def test_a_block_is_saved_and_sent_while_the_loops_threads_are_all_stuck(hang, tmp_path, monkeypatch):
    monkeypatch.setattr(delivery, "_SAVE_SECONDS", 60)
    (loop := asyncio.get_running_loop()).set_default_executor(ThreadPoolExecutor(1))
    stuck = loop.run_in_executor(None, hang)
    assert (await delivery.BlockDelivery(CONTEXT, AcceptingNode()).deliver(BLOCK)).kind == "accepted"
    assert not stuck.done()
    hang.release()
    assert len(list((tmp_path / "blocks").glob("*.accepted.json"))) == 1


async def test_a_disk_that_never_answers_holds_up_no_block_and_no_template(hang, monkeypatch):
    monkeypatch.setattr(delivery, "_SAVE_SECONDS", 0.01)
    monkeypatch.setattr(storage, "state_dir", hang)
    sender = delivery.BlockDelivery(CONTEXT, AcceptingNode())
    for _ in range(20):
        await sender.resend()
    assert (await sender.deliver(BLOCK)).kind == "accepted"
    assert len(hang.threads) <= 3
    assert all(thread.daemon and thread.is_alive() for thread in hang.threads)
