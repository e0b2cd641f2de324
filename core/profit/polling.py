"""Fetches a feed within its limits, and no more often than is polite."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import structlog
from yarl import URL

from hashrig import __version__
from hashrig.algorithm.registry import Registry
from hashrig.config.profit import BTC_PRICE, DAY, ProfitConfig, Source
from hashrig.profit.feed import Feed, FeedError, Quote, positive
from hashrig.text import printable

_LONGEST_BACK_OFF = 30
"""In intervals."""


class Poller:
    def __init__(self, name: str, feed: Feed, source: Source) -> None:
        self.name, self._feed, self.source = name, feed, source
        self._failures = 0
        self._asked_to_wait = 0.0

    @property
    def pause(self) -> float:
        """Seconds from the last poll to the next. A file costs nobody anything, so it needs no back-off."""
        intervals = 1 if self.source.file else min(2 ** min(self._failures, 10), _LONGEST_BACK_OFF)
        return float(max(self.source.interval * intervals, self._asked_to_wait))

    async def run(self, heard: Callable[[list[Quote]], None], failed: Callable[[str], None]) -> None:
        log, problem = structlog.get_logger().bind(feed=self.name), ""
        while True:
            try:
                quotes = await self.poll()
            except FeedError as error:
                if problem != (problem := str(error)):
                    log.warning("the feed failed", reason=problem, retry_in=self.pause)
                failed(problem)
            else:
                if problem:
                    log.info("the feed works again")
                problem = ""
                heard(quotes)
            await asyncio.sleep(self.pause)

    async def poll(self) -> list[Quote]:
        """Raises FeedError, whose text never holds the url."""
        self._failures += 1
        self._asked_to_wait = 0.0
        try:
            async with asyncio.timeout(self.source.timeout):
                file = self.source.file
                replies = [await asyncio.to_thread(self._read, file)] if file else await self._download()
        except TimeoutError:
            raise FeedError(f"no whole reply within {self.source.timeout:g} s") from None
        except aiohttp.ClientConnectorError as error:
            raise FeedError(f"cannot connect: {printable(error.os_error)}") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise FeedError(f"the request failed ({type(error).__name__})") from None
        quotes = await asyncio.to_thread(self._parse, replies)
        self._failures = 0
        return quotes

    def _read(self, path: Path) -> bytes:
        try:
            with path.open("rb") as file:
                return self._within_limit(file.read(self.source.max_bytes + 1))
        except OSError as error:
            raise FeedError(f"cannot read {printable(path)}: {error.strerror}") from None

    async def _download(self) -> list[bytes]:
        base = URL(self.source.url.get_secret_value() if self.source.url else self._feed.url or "")
        urls = [
            base.with_path(base.path.rstrip("/") + path).with_query(base.query) if path else base
            for path in self._feed.paths
        ]
        async with aiohttp.ClientSession(headers={"User-Agent": f"hashrig/{__version__}"}) as session:
            return [await self._get(session, url) for url in urls]

    async def _get(self, session: aiohttp.ClientSession, url: URL) -> bytes:
        async with session.get(url, allow_redirects=False) as reply:
            if reply.status != 200:
                self._asked_to_wait = _seconds_until(reply.headers.get("Retry-After", ""))
                advice = "; redirects are not followed, so give the new url" * (reply.status // 100 == 3)
                raise FeedError(f"HTTP status {reply.status}{advice}")
            body = b""
            async for chunk in reply.content.iter_chunked(1 << 18):
                body = self._within_limit(body + chunk)
            return body

    def _within_limit(self, data: bytes) -> bytes:
        if len(data) > self.source.max_bytes:
            raise FeedError(f"the reply is longer than max_bytes ({self.source.max_bytes})")
        return data

    def _parse(self, replies: list[bytes]) -> list[Quote]:
        if not all(reply.strip() for reply in replies):
            raise FeedError("the reply is empty")
        try:
            parsed = self._feed.parse(*map(self._feed.decode, replies))
            quotes = [
                replace(
                    quote,
                    algorithm=printable(quote.algorithm, 60).strip().lower(),
                    price=positive(quote.price),
                    coin=printable(quote.coin, 60).strip(),
                    title=printable(quote.title, 60),
                )
                for quote in parsed
            ]
        except FeedError:
            raise
        except Exception as error:
            detail = f"{type(error).__name__}: {printable(error, 160)}"
            raise FeedError(f"the reply is not in this feed's format ({detail})") from None
        if not any(quote.price for quote in quotes):
            raise FeedError("the reply holds no price")
        return quotes


def _seconds_until(retry_after: str) -> float:
    seconds = positive(retry_after) or 0.0
    with contextlib.suppress(ValueError, OverflowError):
        seconds = seconds or parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(max(seconds, 0.0), DAY)


def _exchange_rate(field: str, reply: Any) -> list[Quote]:
    for key in field.split("."):
        reply = reply[int(key) if isinstance(reply, list) else key]
    return [Quote(BTC_PRICE, positive(reply))]


def pollers(profit: ProfitConfig, registry: Registry) -> list[Poller]:
    """One for each feed that the config names, and one for an exchange rate that has to be fetched."""
    plugins = registry.collect("hashrig_feeds", Feed)
    found = [Poller(feed.name, plugins[feed.kind], feed) for feed in profit.feeds]
    if (rate := profit.btc_price) and rate.fixed is None and rate.field:
        found.append(Poller(BTC_PRICE, Feed(BTC_PRICE, partial(_exchange_rate, rate.field)), rate))
    return found
