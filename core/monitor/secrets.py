"""Keeps every secret that a config has ever held out of the text that is served."""

import base64
import contextlib
import functools
import html
import json
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from pydantic import BaseModel, SecretStr

from hashrig.text import printable

_SHORT = 4
"""A shorter secret is hidden only where it is a whole word."""
_KEY_LENGTH = 12
"""A part of a URL's path or query is taken for a key from this length on."""


class Secrets:
    def __init__(self) -> None:
        self._known: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self.clean = functools.lru_cache(2048)(self._clean)
        """One printable line of at most `limit` characters, with *** in place of each secret."""

    def learn(self, config: BaseModel) -> None:
        """Earlier secrets stay hidden, since old events may hold them."""
        # "x" is the customary way to give no password.
        self._known |= set(_secrets_in(config)) - {"", "x"}
        forms = sorted({form for secret in self._known for form in _forms(secret)}, key=len, reverse=True)
        patterns = [
            re.escape(form) if len(form) >= _SHORT else rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
            for form in forms
        ]
        self._pattern = re.compile("|".join(patterns), re.IGNORECASE) if patterns else None
        self.clean.cache_clear()

    def _clean(self, text: str, limit: int = 400) -> str:
        return printable(self._pattern.sub("***", text) if self._pattern else text, limit)


def _secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
        with contextlib.suppress(ValueError):
            yield from _secrets_in_url(value.get_secret_value())
    elif isinstance(value, BaseModel):
        for _, item in value:
            yield from _secrets_in(item)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _secrets_in(item)
    elif isinstance(path := getattr(value, "path", None), str):
        yield from _secrets_in_url(f"//pool{path}")


def _secrets_in_url(text: str) -> Iterator[str]:
    url = urlsplit(text)
    if not url.netloc:
        return
    if url.password:
        yield from (url.password, unquote(url.password))
        yield base64.b64encode(unquote(f"{url.username}:{url.password}").encode(errors="replace")).decode()
    for name, value in [
        *parse_qsl(url.query),
        *(("", part) for part in (url.username or "", *url.path.split("/"))),
    ]:
        if len(value) >= _KEY_LENGTH or re.search("key|token|secret|pass|auth", name, re.IGNORECASE):
            yield value


def _forms(secret: str) -> set[str]:
    """As a server or a library may write it."""
    escaped = {json.dumps(secret)[1:-1], repr(secret)[1:-1], printable(secret, 10 * len(secret))}
    encoded = {quote(secret, safe="", errors="replace"), quote_plus(secret, errors="replace")}
    return {secret, html.escape(secret), *escaped, *encoded}
