"""Hides passwords, tokens and keys in text that is logged or served."""

import base64
import contextlib
import functools
import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from pydantic import BaseModel, SecretStr

from hashrig.redaction.common_words import COMMON_WORDS
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.config import Config

_SHORT = 4
_SHORT_WORD = 8
"""A shorter secret of only letters or only digits may be part of a longer word or number."""
_LABEL = (
    r"""\b(?:pass(?:word|wd)?|pwd|secret|token)(?:\s+is)?[\s"':=]+"""
    r"""|\b(?:login|auth\w*|credentials|key)["']?\s?[:=]\s?["']?"""
)
_KEY_LENGTH = 12
"""A part of a URL's path or query is taken for a key from this length on."""


def redact(
    value: object, secrets: Iterable[str], limit: int = 300, user: str = "", public: Iterable[str] = ()
) -> str:
    """One printable line of at most `limit` characters, with *** in place of each secret.

    A secret that messages hold anyway (a small number, a common word, or one of the `public` names) is hidden
    only where it stands as a password: after a label or the `user`, in a URL's login, or in quotes. Hiding it
    elsewhere would garble the message, and give the secret away to anyone who can guess the sentence.
    """
    text = str(value)
    for pattern in _patterns(frozenset(secrets), user, frozenset(public)):
        text = pattern.sub(r"\g<before>***", text)
    return printable(text, limit)


class Secrets:
    """Every secret that a rig's configs have held. Earlier ones are kept, since old events may hold them."""

    def __init__(self) -> None:
        self._known: frozenset[str] = frozenset()
        self._public: frozenset[str] = frozenset()
        self.clean = functools.lru_cache(2048)(self._clean)

    def learn(self, config: "Config") -> None:
        self._known |= set(_secrets_in(config))
        self._public |= {config.rig, *(name for pool in config.pools for name in (pool.name, pool.algorithm))}
        self.clean.cache_clear()

    def _clean(self, text: str, limit: int = 400) -> str:
        return redact(text, self._known, limit, public=self._public)


def replace_secret(message: str, secret: str, replacement: str) -> str:
    """For our own messages, which may cut a value short. A very short one is recognised by its quotes."""
    shown = printable(secret.strip(), len(secret) * 10)
    if len(shown) < _SHORT:
        pattern = f"(?<='){re.escape(shown)}(?=')"
    else:
        pattern = rf"{re.escape(shown)}|{re.escape(shown[:16])}.*?\.\.\."
    return re.sub(pattern, lambda _: replacement, message, flags=re.IGNORECASE)


@functools.lru_cache(256)
def _patterns(secrets: frozenset[str], user: str, public: frozenset[str]) -> list[re.Pattern[str]]:
    """In each pattern, the group `before` is kept and the rest of the match is hidden."""
    secrets -= {"", "x"}  # "x" is the customary way to give no password.
    names = {name.lower() for name in public}
    common = {secret for secret in secrets if _is_common(secret) or secret.lower() in names}
    patterns = []
    if forms := _longest_first(secrets - common):
        patterns.append(f"(?P<before>)(?:{'|'.join(map(_anywhere, forms))})")
    if forms := _longest_first(common):
        secret = f"(?:{'|'.join(map(re.escape, forms))})"
        labels = _LABEL + (rf"""|(?<!\w){re.escape(user)}[\s"',:/]+""" if user else "")
        patterns += [
            rf"(?P<before>{labels}){secret}(?!\w|[.:]\w)",
            rf"(?P<before>\w:){secret}(?=@)",
            rf"""(?P<before>(?<!":)(?<!": )(["'])){secret}(?=\2(?!:))""",
        ]
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


def _is_common(secret: str) -> bool:
    small_number = re.fullmatch(r"[0-9.]{1,5}", secret)
    return len(secret) == 1 or bool(small_number) or not secret.strip() or secret.lower() in COMMON_WORDS


def _longest_first(secrets: Iterable[str]) -> list[str]:
    return sorted({form for secret in secrets for form in _forms(secret)}, key=len, reverse=True)


def _anywhere(form: str) -> str:
    """A form that may be part of a longer word matches only a whole word."""
    whole_word = len(form) < (_SHORT_WORD if form.isalpha() or form.isdigit() else _SHORT)
    return rf"(?<![^\W_]){re.escape(form)}(?![^\W_])" if whole_word else re.escape(form)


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
    """The ways in which a server or a library may write a secret."""
    escaped = {
        json.dumps(secret)[1:-1],
        repr(secret)[1:-1],
        repr(secret + '"')[1:-2],
        printable(secret, 10 * len(secret)),
    }
    encoded = {quote(secret, safe="", errors="replace"), quote_plus(secret, errors="replace")}
    return {secret, html.escape(secret), *escaped, *encoded}
