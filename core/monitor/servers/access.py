"""Checks that an HTTP request may be answered."""

import hashlib
import hmac
import ipaddress
import re
import socket
from collections.abc import Mapping
from http import HTTPStatus

from hashrig.config import ApiConfig

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::[0-9]{1,5})?")


class Refusal(Exception):
    """An HTTP error for the client. Its text never repeats a part of the request."""

    def __init__(self, status: HTTPStatus, text: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(text)
        self.status, self.headers = status, headers or {}


def check_host(headers: Mapping[str, str], api: ApiConfig, rig: str) -> None:
    """A page that has pointed its own name at the rig (DNS rebinding) still sends that name."""
    if "host" not in headers:  # A browser always sends it.
        return
    found = _HOST.fullmatch(headers["host"].lower())
    host = found[1] or found[2] if found else ""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        own = socket.gethostname()
        names = ["localhost", rig, own, f"{own}.local", *api.hosts]
        names += [endpoint.host for endpoint in (api.listen, api.address) if endpoint]
        if host not in {name.lower().removesuffix(".") for name in names}:
            raise Refusal(
                HTTPStatus.MISDIRECTED_REQUEST,
                "the rig does not know itself by this name; add it to api.hosts, or use the IP address",
            ) from None


def check_site(headers: Mapping[str, str], front_page: bool) -> None:
    """Another site may link to the front page, which holds no data, and do nothing else."""
    if front_page and headers.get("sec-fetch-dest") == "document":
        return
    origin, host = headers.get("origin", "").lower(), headers.get("host", "").lower()
    foreign = "origin" in headers and origin not in (f"http://{host}", f"https://{host}")
    if foreign or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        raise Refusal(HTTPStatus.FORBIDDEN, "requests from other web sites are refused")


def check_token(headers: Mapping[str, str], api: ApiConfig) -> None:
    if api.token is None:
        raise Refusal(
            HTTPStatus.FORBIDDEN,
            "this needs a token, and the rig has none; set api.token in its config and restart it",
        )
    scheme, _, given = headers.get("authorization", "").partition(" ")
    # Digests are of equal length, so the time of the comparison does not reveal the token's length.
    digests = [
        hashlib.sha256(text.encode(errors="replace")).digest()
        for text in (given.strip(), api.token.get_secret_value())
    ]
    if not hmac.compare_digest(*digests) or scheme.lower() != "bearer":
        raise Refusal(
            HTTPStatus.UNAUTHORIZED,
            "the token is missing or wrong; send api.token in the header 'Authorization: Bearer TOKEN'",
            {"WWW-Authenticate": 'Bearer realm="hashrig"'},
        )
