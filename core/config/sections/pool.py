"""One entry of `pools`."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SecretStr,
    WithJsonSchema,
    model_validator,
)

from hashrig.config.address import Address, parse_url
from hashrig.config.document import Missing
from hashrig.config.values import (
    Duration,
    File,
    Fingerprint,
    Host,
    KeyProblem,
    Percent,
    Proxy,
    Secret,
    Section,
    Text,
    Word,
    listed,
    lowered,
    time_between,
)

SOLO = "getblocktemplate"


def _address(value: object) -> Address:
    if not isinstance(value, Address):
        raise ValueError(
            "expected an address such as stratum+tcp://host:port; put it in quotes if it has [ ]"
        )
    return value


_Url = Annotated[Address, PlainValidator(_address), PlainSerializer(str), WithJsonSchema({"type": "string"})]


class PoolConfig(Section):
    """A pool, or a node to mine solo on."""

    address: _Url = Field(alias="url")
    """host:port, or a URL as other miners take it. It may hold the login."""
    algorithm: Word
    """One of those that `hashrig plugin list` shows."""
    user: Text = Field("", repr=False)
    """The login, sent byte for byte."""
    worker: Word | None = None
    """The rig's name at the pool. It follows the user after a dot, unless the dialect has a field for it."""
    password: Secret = SecretStr("")
    """A Stratum pool gets `x` if there is none."""
    name: Word = ""
    """A label for logs and tables. The default is host:port."""
    timeout: Annotated[Duration, time_between(0.01, 86400)] = 90.0
    """Silence, or an unanswered share, for this long means failover."""
    dialect: Annotated[Word, BeforeValidator(lowered)] | None = None
    """Detected if left out."""
    difficulty_multiplier: Annotated[float, Field(gt=0, le=2**64)] | None = None
    """Replaces the algorithm's own factor between a Stratum difficulty and a target."""
    coinbase_hash: Annotated[Literal["sha256", "sha256d"], BeforeValidator(lowered)] | None = None
    """Replaces the algorithm's own hash of the coinbase transaction."""
    extranonce_subscribe: bool = False
    """Tell the pool that it may change the extranonce. `#xnsub` after the URL does the same."""
    version_rolling: bool = True
    """Ask for version rolling (BIP 310), where the algorithm gains from it."""
    suggest_difficulty: Annotated[float, Field(gt=0, le=2**256)] | None = None
    """The share difficulty to ask for."""
    report_hashrate: bool = True
    """Tell the pool the hash rate, where its dialect has a way."""
    tls_fingerprint: Fingerprint | None = None
    """Trust only the certificate with this SHA-256 fingerprint."""
    tls_ca_file: File | None = None
    """Trust the certificate authorities in this PEM file."""
    proxy: Proxy | None = None
    """socks5://[user:password@]host:port, or the same with socks5h, socks4 or http."""
    reconnect_hosts: Annotated[tuple[Host, ...], BeforeValidator(listed)] = ()
    """Other hosts that the pool may send the rig to."""
    payout_address: Word | None = None
    """Mine solo through getblocktemplate, and pay each block to this address."""
    cookie_file: File | None = None
    """The node's `.cookie`, in place of user and password."""
    feed: Annotated[Word, BeforeValidator(lowered)] | None = None
    """The feed that has its price. The default is the first that lists its algorithm."""
    coin: Word | None = None
    """The coin's ticker or name, where the feed lists several."""
    fee: Percent = 0.0
    """What the pool keeps, in percent."""

    @property
    def login(self) -> str:
        return f"{self.user}.{self.worker}" if self.worker else self.user

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Move what the URL says into the keys that say the same."""
        if not isinstance(values, dict) or not isinstance(values.get("url"), str):
            return values
        try:
            url = parse_url(values["url"])
        except ValueError as error:
            raise KeyProblem("url", str(error)) from None
        address = url.address
        in_url = {"user": url.user, "password": url.password, "dialect": address.dialect}
        in_url = {key: value for key, value in in_url.items() if value is not None}
        for key, value in in_url.items():
            given = lowered(values.get(key)) if key == "dialect" else values.get(key)
            if given not in (None, value):
                raise KeyProblem(key, f"the url gives another {key}; remove one of the two")
        defaults: dict[str, object] = {
            "name": address.endpoint,
            "extranonce_subscribe": url.extranonce_subscribe,
        }
        if not address.http:
            defaults["password"] = "x"
        elif "payout_address" in values:
            defaults["dialect"] = SOLO
        return defaults | values | in_url | {"url": address}

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        for key in ("tls_fingerprint", "tls_ca_file"):
            if getattr(self, key) and not self.address.tls:
                raise KeyProblem(key, Missing("needs a TLS url, such as stratum+ssl:// or https://"))
        for key in ("payout_address", "cookie_file"):
            if getattr(self, key) and not self.address.http:
                raise KeyProblem(
                    key, "is for a node's http:// or https:// url; a pool takes the wallet as user"
                )
        if self.dialect == SOLO and not self.payout_address:
            raise KeyProblem("dialect", f"{SOLO} needs a payout_address")
        if self.payout_address and self.dialect != SOLO:
            raise KeyProblem("payout_address", f"works only with the dialect {SOLO}")
        if self.worker and (self.payout_address or not self.user):
            raise KeyProblem("worker", "is for a pool's login, and needs its user")
        if self.cookie_file and self.user:
            raise KeyProblem("cookie_file", "replaces user and password; remove one of the two")
        if not self.user and not self.address.http:
            raise KeyProblem(
                "user", Missing("is missing; give the wallet or account that the pool should pay")
            )
        return self
