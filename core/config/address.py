"""Parses pool URLs as sgminer, ccminer and ethminer do. No error repeats a URL: it may hold a password."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from hashrig.text import printable, suggestion

MAX_URL_LENGTH = 2048

_SCHEME_DIALECTS = {
    "stratum": None,
    "stratum1": "ethproxy",
    "stratum2": "ethstratum1",
    "stratum3": "ethstratum2",
    "ethproxy": "ethproxy",
    "ethstratum": "ethstratum1",
    "ethnh": "ethstratum1",
    "nicehash": None,
}
_TLS_TRANSPORTS = ("tls", "tls12", "ssl", "tcps")
_HTTP_PORTS = {"http": 80, "getwork": 80, "https": 443}
_TLS_SCHEMES = {"stratums", "stratumss", "ssl", "tls", "https"} | {
    f"{mode}+{transport}" for mode in _SCHEME_DIALECTS for transport in _TLS_TRANSPORTS
}
SCHEMES = {
    "stratum",
    "ethproxy",
    "ethstratum",
    "tcp",
    *_HTTP_PORTS,
    *_TLS_SCHEMES,
    *(f"{mode}+tcp" for mode in _SCHEME_DIALECTS),
}

_SCHEME = re.compile(r"([A-Za-z0-9+._-]+)://")
_SERVER = (
    r"(?P<host>\[[^\[\]@/]*\]|[^\[\]:/@#?]*)(?::(?P<port>[0-9]+)){}(?P<path>[/?][^#]*)?(?:#(?P<flag>.*))?"
)
_WITH_PORT, _PORT_OPTIONAL = re.compile(_SERVER.format("")), re.compile(_SERVER.format("?"))
_SHAPE = "expected host:port or scheme://[user[:password]@]host:port, with an IPv6 address in [brackets]"


@dataclass(frozen=True)
class Address:
    """Where a pool listens. It holds no login."""

    scheme: str
    host: str
    """In lower case. An IPv6 address has no brackets."""
    port: int
    path: str = field(default="", repr=False)

    @property
    def tls(self) -> bool:
        return self.scheme in _TLS_SCHEMES

    @property
    def http(self) -> bool:
        return self.scheme in _HTTP_PORTS

    @property
    def dialect(self) -> str | None:
        """The dialect that the scheme asks for, if it asks for one."""
        return _SCHEME_DIALECTS.get(self.scheme.partition("+")[0])

    @property
    def endpoint(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.endpoint}{self.path}"


@dataclass(frozen=True)
class PoolUrl:
    address: Address
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    extranonce_subscribe: bool = False


def parse_url(text: str) -> PoolUrl:
    """Raises ValueError. After a Stratum login, the path is the end of that login, as in ethminer."""
    if len(text) > MAX_URL_LENGTH:
        raise ValueError(f"a URL may not be longer than {MAX_URL_LENGTH} characters")
    scheme, rest = _split_scheme(text.strip())
    login, server = _split_login(rest)
    if server["port"] is None and scheme not in _HTTP_PORTS:
        raise ValueError("the port is missing; write host:port, as the pool's own page gives it")
    port = int(server["port"] or _HTTP_PORTS[scheme])
    if not 0 < port < 65536:
        raise ValueError("the port must be from 1 to 65535")
    path = "" if server["path"] in (None, "/") else server["path"]
    if not path.isprintable() or " " in path:
        raise ValueError("a URL holds no spaces or control characters; give the login as user and password")
    if server["flag"] not in (None, "", "xnsub"):
        raise ValueError("only #xnsub may follow the address")
    user, colon, password = login.replace("`", "").partition(":")
    if user and scheme not in _HTTP_PORTS:
        user, path = user + path, ""
    address = Address(scheme, parse_host(server["host"]), port, "/" + path if path[:1] == "?" else path)
    return PoolUrl(
        address, _decoded(user) or None, _decoded(password) if colon else None, bool(server["flag"])
    )


def split_urls(text: str) -> list[str]:
    """The URLs of a list. A comma parts two only after a port, since a password may hold one too."""
    between = r"[,;]?\s+|(?<=\d)[,;!](?=[\w+]+://|[\w.-]+:\d+(?:[,;!\s]|$))"
    return list(filter(None, re.split(between, text.strip().rstrip(",;"))))


def with_tls(url: str) -> str:
    """The same address over TLS, for another miner's switch that asks for it."""
    found = _SCHEME.match(url)
    scheme, rest = (found[1].lower(), url[found.end() :]) if found else ("stratum", url)
    mode = scheme.partition("+")[0]
    if scheme in _TLS_SCHEMES or scheme not in SCHEMES:
        return url
    return (
        f"https://{rest}"
        if scheme in _HTTP_PORTS
        else f"{mode if mode in _SCHEME_DIALECTS else 'stratum'}+ssl://{rest}"
    )


def _split_scheme(text: str) -> tuple[str, str]:
    found = _SCHEME.match(text)
    if found is None:
        return "stratum+tcp", text
    scheme = found[1].lower()
    if scheme not in SCHEMES:
        raise ValueError(f"unknown scheme '{printable(scheme, 40)}'; {suggestion(scheme, SCHEMES)}")
    return scheme, text[found.end() :]


def _split_login(text: str) -> tuple[str, re.Match[str]]:
    """Logins and paths may both hold '@', '/' and ':', so the server is the last thing that has a port."""
    starts = [0, *(at.end() for at in re.finditer("@", text))]
    before_path = [start for start in starts if "/" not in text[:start]]
    for pattern, candidates in ((_WITH_PORT, starts), (_PORT_OPTIONAL, before_path[-1:])):
        for start in reversed(candidates):
            if server := pattern.fullmatch(text, start):
                return text[: max(start - 1, 0)], server
    raise ValueError(_SHAPE)


def _decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        raise ValueError("a %-escape in the login is not UTF-8; write a plain '%' as %25") from None


def parse_host(text: str) -> str:
    """A host name or IP address in the form that is compared and dialled. Raises ValueError."""
    try:
        if text.startswith("[") or ":" in text:
            return str(ipaddress.IPv6Address(text.removeprefix("[").removesuffix("]").replace("%25", "%")))
        host = text.encode("idna").decode().lower()
    except ValueError:
        host = ""
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,252}", host):
        raise ValueError("the host is not a host name or an IP address")
    return host
