"""The dashboard in Chromium, served by a real `hashrig run`. A rig is costly, so there is one test."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry
from tests.monitor.dashboard.browsing import MARKUP, PHONE
from tests.support import hashrig

pytestmark = pytest.mark.asyncio(loop_scope="package")

TOKEN = "the-right-token-0123456789"


async def test_a_rig_is_watched_steered_and_lost(tab, tmp_path):
    async with LocalPool("sha256d", share_rate=2) as pool:
        config = {"rig": MARKUP, "pools": [entry(pool, name="local")], "api": {"listen": 0, "token": TOKEN}}
        async with Rig(tmp_path, config, toy=False) as rig:
            address = (await rig.until(lambda: rig.seen("api listening", kind="http")))[0]["address"]
            await tab.open(address)
            await _it_shows_the_rig(tab, rig, pool)
            await _fleet_status_reads_the_same_rig(tmp_path, address)
            await _pause_and_resume_need_the_token(tab, rig)
            await _a_refused_reload_is_told(tab, rig, config)
            await rig.stop(pool)
    await tab.hurry()
    await tab.shows("#lost", "The rig is not answering")
    await expect(tab.page.locator("#health")).to_be_hidden()
    await expect(tab.page.locator("#controls")).to_be_hidden()
    assert (await tab.page.title()).startswith("Not answering")
    assert not [url for url in tab.requests if TOKEN in url]
    await tab.check()


async def _it_shows_the_rig(tab, rig, pool):
    await rig.until(lambda: pool.accepted)
    for miner in pool.miners:
        miner.notify("client.show_message", [f"\x1b[31m{MARKUP}"])
    await expect(tab.page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    await tab.shows("#events", MARKUP)
    await tab.shows("#health", "1 of 1 card mining")
    await tab.shows(".why", "it is the only pool")
    await tab.shows("#pools", "1 card mining")
    await expect(tab.page.locator(".card dl div", has_text="Accepted")).not_to_have_text("Accepted0")
    await tab.page.get_by_role("slider", name="Hash rate of sha256d").focus()
    await tab.shows(".tip", "By shares")
    await tab.page.set_viewport_size(PHONE)
    assert await tab.overflowing() == []
    assert tab.errors == []


async def _fleet_status_reads_the_same_rig(folder, address):
    (fleet := folder / "fleet").mkdir()
    (fleet / "rig.yaml").write_text(json.dumps({"rig": MARKUP, "api": {"listen": address}}))
    done = await asyncio.to_thread(hashrig, "fleet", "status", fleet, "--json", "--timeout", 180)
    (row,) = json.loads(done.stdout)["rigs"]
    assert row["status"], row
    assert row["status"]["totals"]["algorithms"][0]["algorithm"] == "sha256d"


async def _pause_and_resume_need_the_token(tab, rig):
    await tab.press("Pause")
    await tab.enter_token("wrong")
    await tab.shows("#token-error", "The rig refused that token")
    assert not rig.seen("paused")
    await tab.enter_token(TOKEN)
    await tab.shows(".card .badge", "Paused")
    await tab.press("Resume card 0")
    await tab.shows(".card .badge", "Mining")
    await rig.until(lambda: rig.seen("paused") and rig.seen("resumed"))


async def _a_refused_reload_is_told(tab, rig, config):
    rig.write(config | {"poools": 1})
    await tab.press("Reload config")
    await tab.shows("#notice", "poools")
    rig.write(config)
    await tab.press("Reload config")
    await rig.until(lambda: rig.seen("config reloaded"))
