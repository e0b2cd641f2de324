"""Real Chromium, and what must hold of any page that it has shown."""

from playwright.async_api import expect

from tests.mining.rig import DEADLINE
from tests.support import program

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;"
PHONE = {"width": 360, "height": 740}
_NO_NETWORK = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_OVERFLOWING = """() => [...document.querySelectorAll("html, .panel, .banner, .why, dialog")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className || box.tagName)"""

expect.set_options(timeout=DEADLINE * 1000)


def launch(playwright):
    return playwright.chromium.launch(executable_path=program("chromium"), args=_NO_NETWORK)


class Tab:
    def __init__(self, page):
        self.page, self.origin, self.requests, self.errors = page, "", [], []
        page.set_default_timeout(DEADLINE * 1000)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    async def open(self, address):
        self.origin = f"http://{address}/"
        await self.page.goto(self.origin)

    async def shows(self, selector, text):
        await expect(self.page.locator(selector).filter(has_text=text).first).to_be_visible()

    async def hurry(self):
        """A tab that comes into view asks at once."""
        await self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    async def press(self, name):
        await self.page.get_by_role("button", name=name, exact=True).click()

    async def enter_token(self, token):
        await expect(self.page.get_by_label("Token", exact=True)).to_be_focused()
        await self.page.keyboard.insert_text(token)
        await self.page.keyboard.press("Enter")

    async def overflowing(self):
        return await self.page.evaluate(_OVERFLOWING)

    async def check(self):
        """Chromium logs each refused or failed request as an error, which is not the page's doing."""
        assert [error for error in self.errors if not error.startswith("Failed to load resource")] == []
        assert [error for error in self.errors if "404" in error] == []
        assert [url for url in self.requests if not url.startswith(self.origin)] == []
        assert await self.page.locator("img").count() == 1
