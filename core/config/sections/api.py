"""The `api` section."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
    PlainValidator,
    SecretStr,
    WithJsonSchema,
    model_validator,
)

from hashrig.config.address import parse_host
from hashrig.config.values import Host, KeyProblem, Secret, Section, listed, lowered

LOOPBACK = "127.0.0.1"
USUAL_PORTS = {"listen": 4067, "cgminer": 4028, "claymore": 3333}

_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:/\[\]]*)(?::([0-9]{1,9}))?")
_SHAPE = 'expected a port or host:port, with no http://, and an IPv6 address as in "[::1]:4067"'


@dataclass(frozen=True)
class Endpoint:
    host: str
    """In lower case. An IPv6 address has no brackets."""
    port: int

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def from_this_machine(self) -> "Endpoint":
        """Where a program on the same machine reaches what listens here."""
        return Endpoint({"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.host, self.host), self.port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_endpoint(value: object, usual_port: int) -> Endpoint:
    """`4067`, `:4067`, `host` or `host:4067`. Raises ValueError."""
    if isinstance(value, Endpoint):
        return value
    text = str(value).strip() if isinstance(value, str | int) else ""
    found = _HOST_AND_PORT.fullmatch(f":{text}" if text.isdigit() else text)
    if not text or found is None:
        raise ValueError(_SHAPE)
    endpoint = Endpoint(parse_host(found[1] or LOOPBACK), int(found[2] or usual_port))
    if endpoint.port > 65535:
        raise ValueError("the port must be at most 65535")
    if re.fullmatch("[0-9.]+", endpoint.host):
        try:
            ipaddress.IPv4Address(endpoint.host)
        except ValueError:
            raise ValueError("the host is not an IP address; a port follows a ':'") from None
    return endpoint


def _token(secret: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]+", secret.get_secret_value()):
        raise ValueError("must be ASCII letters, digits and punctuation; `openssl rand -hex 24` makes one")
    return secret


_Endpoint = Annotated[
    Endpoint,
    PlainValidator(lambda endpoint: endpoint),
    PlainSerializer(str),
    WithJsonSchema({"type": ["string", "integer", "boolean"]}),
]


class ApiConfig(Section):
    """The dashboard, the metrics and the APIs that monitors ask."""

    listen: _Endpoint = Endpoint(LOOPBACK, USUAL_PORTS["listen"])
    """Where HTTP is served: a port, which means loopback, or host:port."""
    cgminer: _Endpoint | None = None
    """Where the read-only cgminer API is served."""
    claymore: _Endpoint | None = None
    """Where the read-only Claymore API is served."""
    token: Annotated[Secret, AfterValidator(_token)] | None = None
    """Needed to pause, resume and reload, and for all HTTP on any address but loopback."""
    hosts: Annotated[tuple[Host, ...], BeforeValidator(listed)] = ()
    """Further names that the rig is reached by."""
    address: _Endpoint | None = None
    """The host[:port] at which `hashrig fleet status` asks the rig."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(values)
        for key in (*USUAL_PORTS, "address"):
            if key not in values:
                continue
            port = USUAL_PORTS.get(key) or values.get("listen", cls.model_fields["listen"].default).port
            switch = lowered(str(values[key]))
            try:
                if switch in ("false", "no", "off"):
                    if key == "listen":
                        raise ValueError("HTTP is served whenever there is an api section")
                    del values[key]
                else:
                    values[key] = parse_endpoint(
                        port if switch in ("true", "yes", "on") else values[key], port
                    )
            except ValueError as error:
                raise KeyProblem(key, str(error)) from None
        return values

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if not self.listen.loopback and self.token is None:
            raise KeyProblem("listen", "other machines can reach this address, so api needs a token")
        if self.address and self.address.wildcard:
            raise KeyProblem("address", "must be the rig's own name or IP address")
        taken: dict[str, Endpoint] = {}
        for key in USUAL_PORTS:
            if (new := getattr(self, key)) and new.port:
                for other, old in taken.items():
                    if new == old or (new.port == old.port and (new.wildcard or old.wildcard)):
                        raise KeyProblem(key, f"has the same port as {other}; give each its own")
                taken[key] = new
        return self

    def reached_at(self, rig: str) -> Endpoint:
        """Where another machine asks the rig of this name. Raises ValueError if that name is no host name."""
        if self.address:
            return self.address
        return Endpoint(parse_host(rig), self.listen.port) if self.listen.wildcard else self.listen
