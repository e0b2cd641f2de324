"""The dashboard in Chromium, on made-up answers: many cards, long names, a token for reading, and outages."""

import asyncio
import re
import time

import pytest
from playwright.async_api import expect

from hashrig.monitor.status import model as api
from hashrig.monitor.status.income import Income
from tests.mining.rig import until
from tests.monitor.dashboard import staged
from tests.monitor.dashboard.browsing import MARKUP, PHONE

pytestmark = pytest.mark.asyncio(loop_scope="package")


def answers_of(cards, word="", **more):
    return {
        "status": staged.status(cards, word),
        "history": staged.history(),
        "income": staged.income(cards, word),
        **more,
    }


async def test_twelve_cards_with_long_names_and_markup_fit_every_screen(tab):
    async with staged.server(answers_of(12, MARKUP + "W" * 60)) as server:
        await tab.open(f"127.0.0.1:{server.port}")
        await expect(tab.page.locator(".card")).to_have_count(12)
        await expect(tab.page.locator(".chart")).to_have_count(2)
        await tab.shows("#rankings td", MARKUP)
        for summary in await tab.page.locator(".sheet summary").all():
            await summary.click()
        await tab.page.locator(".card summary").first.click()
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

        await tab.page.locator(".card summary").press("Enter")
        answers["status"] = staged.status(1, "-renamed")
        await tab.hurry()
        await tab.shows(".candidates", "main-renamed")
        await expect(tab.page.locator(".card summary")).to_be_focused()
        await tab.check()


async def test_rates_are_in_the_algorithms_own_unit(tab):
    status, history = (
        type(record).model_validate_json(record.model_dump_json().replace('"unit":"H"', '"unit":"g"'))
        for record in (staged.status(1), staged.history())
    )
    async with staged.server({"status": status, "history": history, "income": Income()}) as server:
        await tab.open(f"127.0.0.1:{server.port}")
        await tab.page.locator(".card summary").first.click()
        await tab.page.get_by_role("slider", name="kawpow").hover()
        for selector in ".card .rate", ".candidates", ".tip:visible", ".chart:last-child svg":
            await tab.shows(selector, "Mg/s")
        await expect(tab.page.locator("body")).not_to_contain_text("H/s")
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


def changed(record, **changes):
    return record.model_copy(update=changes)


async def test_prices_idle_and_stalled_cards_and_quiet_pools_are_shown(tab):
    status = staged.status(3)
    main, spare = status.devices[0].choice.candidates
    quote = {"price": 5e-13, "pending_price": 8e-13, "price_age": 75, "fee": 0.01, "source": "feed: a jump"}
    choice = changed(status.devices[0].choice, candidates=[changed(main, **quote), spare])
    idle = changed(
        status.devices[2], state="paused", choice=changed(choice, sentence="Idle: it starts at 3.")
    )
    stall = api.Problem(level="warning", code="device_stalled", text="Card 0 has stopped", device="gpu0")
    times = {"known_since": staged.NOW - 900, "last_heard": staged.NOW - 80}
    status = changed(
        status,
        devices=[changed(status.devices[0], choice=choice), idle],
        health=api.Health(level="warning", problems=[stall]),
        totals=changed(status.totals, unpriced=2),
        pools=[
            changed(status.pools[0], known_state="ready", silent_since=staged.NOW - 70, **times),
            changed(status.pools[1], state="idle", reason="", known_state="down", known_reason="no", **times),
        ],
    )
    async with staged.server(answers := answers_of(1) | {"status": status}) as server:
        await tab.open(f"127.0.0.1:{server.port}")
        await tab.shows(".why", "A new price does not count yet: main")
        await tab.page.locator(".card summary").first.click()
        await tab.shows(".candidates", "Price 5.00e-7 for 1 MH/s · 1 min old · 1% fee")
        await tab.shows(".candidates", "Quoted at 8.00e-7 for 1 MH/s by feed: a jump")
        await tab.shows("#totals", "Leaves out 2 cards with no price")
        await expect(tab.page.locator(".card .badge")).to_have_text(["Stalled", "Idle"])
        await expect(tab.page.locator(".pool .badge")).to_have_text(["Not answering", "Down when last tried"])
        await tab.shows(
            ".pool", re.compile("Ready since .* no answer to shares since .* last heard 1 min ago")
        )
        await tab.shows(".pool", re.compile("No.*When last in use, down since "))
        await tab.page.set_viewport_size(PHONE)
        assert await tab.overflowing() == []

        totals = changed(status.totals, devices=1, mining=0, idle=1)
        answers["status"] = changed(status, devices=[idle], health=api.Health(), totals=totals)
        await tab.shows("#health", "Idle at a loss0 of 1 card mining, 1 idleCard 2: Idle: it starts at 3.")
        await tab.check()


async def test_old_figures_look_old_at_once_and_a_mended_error_goes(tab):
    async with staged.server(answers := answers_of(1)) as server:
        await tab.page.clock.install()
        await tab.open(f"127.0.0.1:{server.port}")
        await tab.shows("#health", "Healthy")
        answers["frozen"] = asyncio.Event()
        await tab.page.clock.run_for(1100)
        await until(lambda: answers.pop("held", False))
        await tab.page.clock.set_system_time(time.time() + 600)
        woken = "document.dispatchEvent(new Event('visibilitychange')), document.body.dataset.link"
        assert await tab.page.evaluate(woken) != "live"
        await tab.shows("#lost", "The figures below are from")
        await expect(tab.page.locator("#health")).to_be_hidden()
        answers.pop("frozen").set()
        await tab.shows("#health", "Healthy")

        answers["frozen"] = asyncio.Event()
        await tab.page.clock.run_for(1100)
        await until(lambda: answers.pop("held", False))
        await tab.page.clock.run_for(2300)
        assert await tab.page.evaluate("document.body.dataset.link") != "live"
        answers.pop("frozen").set()
        await tab.shows("#health", "Healthy")

        good = answers["status"]
        answers["status"] = changed(good, config=changed(good.config, error="bad key"), rig="refused")
        await tab.press("Reload config")
        await tab.shows("#notice", "bad key")
        await tab.page.clock.run_for(4500)
        answers["status"] = changed(answers["status"], rig="still refused")
        await tab.shows("h1", "still refused")
        await tab.shows("#notice", "bad key")
        answers["status"] = good
        await expect(tab.page.locator("#notice")).to_be_empty()
        await tab.check()


async def test_income_the_ranking_temperatures_and_clock_profiles_are_shown(tab):
    status = staged.status(3)
    sensors = api.Sensors(temperature=61, memory_temperature=88, junction_temperature=74, core_mhz=1410)
    earnings = api.Earnings(currency="EUR", revenue=1, power_cost=2.5, net=-1.5)
    clocks = {"power_limit": 150, "memory_offset": 1200, "core_offset": -100}
    first = changed(status.devices[0], sensors=sensors, earnings=earnings, clocks=clocks)
    status = changed(
        status, devices=[first, *status.devices[1:]], totals=changed(status.totals, memory_temperature=88)
    )
    async with staged.server(
        answers := answers_of(3, status=status, history=staged.income_history())
    ) as server:
        await tab.open(f"127.0.0.1:{server.port}")
        await tab.shows(".card .income.bad", "-1.50 EURnet a day")
        await tab.shows(".card:last-child .income", "No price or rate yet")
        await tab.shows(".card .facts", "Mem. heat88 °CJunction74 °CCore MHz1,410")
        await tab.shows(".profile", "Clock profile: limit 150 W · memory +1200 MHz · core -100 MHz")
        await tab.shows("#totals", "Hottest card 71 °C · memory 88 °C")

        await tab.shows("#days tr", "Jan 1510 min with no price6.005.02-16.3%luck ±0.6%2.402.62")
        await tab.page.get_by_text("For each card").click()
        await expect(tab.page.locator("#days span.warn")).to_have_text(["-16.3%", "-50.0%"])
        await tab.page.get_by_role("slider", name="Net income").press("End")
        await tab.shows(".tip", "Estimated-1.93 EURBy shares-2.43 EUR")
        await tab.shows("#income svg", "EUR-2.502.557.5")

        await tab.shows("#rankings tr", "2. C1cuckaroo29 · file · has a pool9.50 g/s250 W4.002.200.81 min")
        await tab.page.get_by_text("1 coin left out").click()
        await tab.shows("#rankings li", "MEWC: its dataset does not fit.")

        plain = changed(first, choice=changed(first.choice, currency=None), earnings=None)
        answers["status"] = changed(status, devices=[plain])
        await tab.hurry()
        await expect(tab.page.locator("#income")).to_be_hidden()
        await expect(tab.page.locator("#ranking")).to_be_hidden()
        await tab.check()
