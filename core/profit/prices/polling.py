"""Fetches a feed within its limits, and no more often than is polite."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from email.utils import parsedate_to_datetime
from pathlib import Path

import aiohttp
import structlog
from yarl import URL

from hashrig import __version__
from hashrig.algorithm.registry import Registry
from hashrig.config.sections.profit import BTC_PRICE, DAY, CoinConfig, ProfitConfig, Source
from hashrig.pools.net.body import read_within
from hashrig.pools.net.resolver import Resolver
from hashrig.pools.protocol.events import PoolError
from hashrig.profit.prices.feed import Feed, FeedError, Quote, block_height, positive
from hashrig.profit.prices.figures import coin_feed, coin_urls, exchange_rate_feed
from hashrig.tasks import in_thread
from hashrig.text import printable

_LONGEST_BACK_OFF = 30
"""The longest pause after failures, in intervals."""


class Poller:
    def __init__(self, name: str, feed: Feed, source: Source) -> None:
        self.name, self._feed, self.source = name, feed, source
        self._failures = 0
        self._asked_to_wait = 0.0
        self._resolver = Resolver()
        self._threads: dict[Future[list[Quote]], float] = {}
        """The threads that read and parse, with the time at which each began."""

    @property
    def pause(self) -> float:
        """Seconds from the last poll to the next. A file costs nobody anything, so it needs no back-off."""
        local = self.source.file and not isinstance(self.source, CoinConfig)
        intervals = 1 if local else min(2 ** min(self._failures, 10), _LONGEST_BACK_OFF)
        return float(max(self.source.interval * intervals, self._asked_to_wait))

    async def run(self, on_quotes: Callable[[list[Quote]], None], on_failure: Callable[[str], None]) -> None:
        try:
            await self._keep_polling(on_quotes, on_failure)
        finally:
            await self.close()

    async def _keep_polling(
        self, on_quotes: Callable[[list[Quote]], None], on_failure: Callable[[str], None]
    ) -> None:
        log, problem = structlog.get_logger().bind(feed=self.name), ""
        while True:
            try:
                quotes = await self.poll()
            except FeedError as error:
                if problem != (problem := str(error)):
                    log.warning("the feed failed", reason=problem, retry_in=self.pause)
                on_failure(problem)
            else:
                if problem:
                    log.info("the feed works again")
                problem = ""
                on_quotes(quotes)
            await asyncio.sleep(self.pause)

    async def poll(self) -> list[Quote]:
        """Raises FeedError, whose text never holds the url."""
        self._failures += 1
        self._asked_to_wait = 0.0
        try:
            async with asyncio.timeout(self.source.timeout):
                replies = await self._download(urls) if (urls := self._urls()) else []
                quotes = await self._in_thread(lambda: self._quotes(replies))
        except TimeoutError:
            raise FeedError(f"no whole reply within {self.source.timeout:g} s") from None
        except aiohttp.ClientConnectorError as error:
            raise FeedError(f"cannot connect: {printable(error.os_error)}") from None
        except PoolError as error:
            raise FeedError(f"cannot connect: {error}") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise FeedError(f"the request failed ({type(error).__name__})") from None
        self._failures = 0
        return quotes

    async def close(self) -> None:
        await self._resolver.close()

    async def _in_thread(self, work: Callable[[], list[Quote]]) -> list[Quote]:
        """A read of a dead network share, or a plugin's parser, may never return, and its thread is lost.

        Each such thread doubles the wait before another is started, so that there are never many.
        """
        now = time.monotonic()
        stuck = self._threads = {
            thread: began for thread, began in self._threads.items() if not thread.done()
        }
        if stuck and now - max(stuck.values()) < self.source.timeout * 2 ** (len(stuck) - 1):
            raise TimeoutError
        self._threads[thread := in_thread(work)] = now
        return await asyncio.wrap_future(thread)

    def _quotes(self, replies: list[bytes]) -> list[Quote]:
        """A file's prices are as old as the file."""
        if self.source.file is None:
            return self._parse(replies, None)
        data, written = self._read(self.source.file)
        return self._parse([data, *replies], written)

    def _read(self, path: Path) -> tuple[bytes, float]:
        try:
            with path.open("rb") as file:
                return self._within_limit(file.read(self.source.max_bytes + 1)), path.stat().st_mtime
        except OSError as error:
            raise FeedError(f"cannot read {printable(path)}: {error.strerror}") from None

    def _urls(self) -> list[URL]:
        if isinstance(self.source, CoinConfig):
            return list(map(URL, coin_urls(self.source)))
        if self.source.file:
            return []
        base = URL(self.source.url.get_secret_value() if self.source.url else self._feed.url or "")
        urls = [
            base.with_path(base.path.rstrip("/") + path).with_query(base.query) if path else base
            for path in self._feed.paths
        ]
        return urls if self.source.url else [*urls, *(base.join(URL(page)) for page in self._feed.siblings)]

    async def _download(self, urls: list[URL]) -> list[bytes]:
        connector, headers = (
            aiohttp.TCPConnector(resolver=self._resolver),
            {"User-Agent": f"hashrig/{__version__}"},
        )
        async with aiohttp.ClientSession(connector=connector, headers=headers) as session:
            return [await self._get(session, url) for url in urls]

    async def _get(self, session: aiohttp.ClientSession, url: URL) -> bytes:
        async with session.get(url, allow_redirects=False) as reply:
            if reply.status != 200:
                self._asked_to_wait = _retry_after(reply.headers)
                advice = "; redirects are not followed, so give the new url" * (reply.status // 100 == 3)
                raise FeedError(f"HTTP status {reply.status}{advice}")
            return self._within_limit(await read_within(reply, self.source.max_bytes))

    def _within_limit(self, data: bytes | None) -> bytes:
        if data is None or len(data) > self.source.max_bytes:
            raise FeedError(f"the reply is longer than max_bytes ({self.source.max_bytes})")
        return data

    def _parse(self, replies: list[bytes], written: float | None) -> list[Quote]:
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
                    currency=printable(quote.currency, 60).strip().upper(),
                    height=block_height(quote.height),
                    time=positive(quote.time) or written,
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


def _retry_after(headers: Mapping[str, str]) -> float:
    """A date is compared with the server's clock where it gives that, since the rig's may be wrong."""
    seconds = positive(text := headers.get("Retry-After", "")) or 0.0
    with contextlib.suppress(ValueError, OverflowError):
        now = parsedate_to_datetime(headers["Date"]).timestamp() if "Date" in headers else time.time()
        seconds = seconds or parsedate_to_datetime(text).timestamp() - now
    return min(max(seconds, 0.0), DAY)


def pollers(profit: ProfitConfig, registry: Registry) -> list[Poller]:
    """Make a poller for each feed and coin in the config, and for an exchange rate that is fetched."""
    plugins = registry.collect("hashrig_feeds", Feed)
    found = [Poller(feed.name, plugins[feed.kind], feed) for feed in profit.feeds]
    found += [Poller(coin.name, coin_feed(coin, profit.currency), coin) for coin in profit.coins]
    if (rate := profit.btc_price) and rate.fixed is None:
        found.append(Poller(BTC_PRICE, exchange_rate_feed(rate, profit.currency), rate))
    return found
