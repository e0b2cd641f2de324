"""The dashboard in Chromium, on made-up answers: many cards, long names, a token for reading, and outages."""

import re

import pytest
from playwright.async_api import expect

from tests.dashboard import staged
from tests.dashboard.browsing import MARKUP, PHONE

pytestmark = pytest.mark.asyncio(loop_scope="package")


def answers_of(cards, word="", **more):
    return {"status": staged.status(cards, word), "history": staged.history(), **more}


async def test_twelve_cards_with_long_names_and_markup_fit_every_screen(tab):
    async with staged.server(answers_of(12, MARKUP + "W" * 60)) as server:
        await tab.open(f"127.0.0.1:{server.port}")
        await expect(tab.page.locator(".card")).to_have_count(12)
        await expect(tab.page.locator(".chart")).to_have_count(2)
        await tab.page.locator("summary").first.click()
        await tab.shows(".candidates", "-0.00000766 net")
        for selector in ("h1", "#health", ".card h3", ".why", ".candidates", ".reasons", "#events"):
            await tab.shows(selector, MARKUP)
        await tab.shows("button[aria-label='Retry card 1']", "Retry")
        for width in (PHONE["width"], 768, 1400):
            await tab.page.set_viewport_size(PHONE | {"width": width})
            assert await tab.overflowing() == [], width
        assert tab.errors == []
        await tab.check()


async def test_pointer_and_keys_read_the_chart_and_focus_outlives_a_refresh(tab):
    async with staged.server(answers := answers_of(1)) as server:
        await tab.open(f"127.0.0.1:{server.port}")
        await tab.page.get_by_role("slider", name="kawpow").hover()
        await tab.shows(".tip", "Counted250.0 MH/s")
        await tab.page.mouse.move(0, 0)
        await tab.page.get_by_role("slider", name="etchash").press("Home")
        await tab.shows(".tip", "Counted120.0 MH/sBy shares114.0 MH/s")
        for _ in range(4):
            await tab.page.keyboard.press("PageUp")
        await expect(tab.page.locator(":focus")).to_have_attribute("aria-valuetext", re.compile("not mined"))
        await tab.shows(".chart:last-child svg", "MH/s0100200300")

        await tab.page.locator("summary").press("Enter")
        answers["status"] = staged.status(1, "-renamed")
        await tab.hurry()
        await tab.shows(".candidates", "main-renamed")
        await expect(tab.page.locator("summary")).to_be_focused()
        await tab.check()


async def test_a_locked_rig_asks_for_the_token_and_an_outage_ends(tab):
    async with staged.server(answers := answers_of(1, token="secret")) as server:
        await tab.open(f"127.0.0.1:{server.port}")
        await tab.press("Cancel")
        await tab.press("Enter token")
        await tab.enter_token("wrong")
        await tab.shows("#token-error", "The rig refused that token")
        await tab.enter_token("secret")
        await tab.shows("#health", "Healthy")
        await tab.page.reload()
        await tab.shows("#health", "Healthy")

        answers["busy"] = MARKUP
        await tab.hurry()
        await tab.shows("#lost", MARKUP)
        del answers["busy"]
        await tab.hurry()
        await expect(tab.page.locator("#lost")).to_be_hidden()
        await tab.press("Forget token")
        await tab.shows("#locked", "needs its token")
        await expect(tab.page.locator("#figures")).to_be_hidden()
        await tab.check()
