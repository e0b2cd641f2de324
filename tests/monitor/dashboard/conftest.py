import pytest_asyncio
from playwright.async_api import async_playwright

from tests.monitor.dashboard.browsing import Tab, launch


@pytest_asyncio.fixture(scope="package", loop_scope="package")
async def browser():
    async with async_playwright() as playwright, await launch(playwright) as chromium:
        yield chromium


@pytest_asyncio.fixture(loop_scope="package")
async def tab(browser):
    async with await browser.new_context() as context:
        yield Tab(await context.new_page())
