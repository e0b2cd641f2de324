"""The kinds of value that a config holds, each read from text."""

import re
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SecretStr,
    WithJsonSchema,
    model_validator,
)

from hashrig.config.address import parse_host
from hashrig.config.document import is_set

MAX_TEXT_LENGTH = 1024
CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
HIDDEN = str(SecretStr("any"))
_SOURCES = (("profit", "feeds"), ("profit", "coins"), ("profit", "btc_price"))
COIN_FIGURES = ("reward", "block_time", "network_rate", "price", "height")
SECRET_PLACES = {
    ("pools", "password"),
    ("pools", "proxy"),
    ("api", "token"),
    ("alerts", "notify"),
    ("alerts", "heartbeat"),
    *((*s, "url") for s in _SOURCES),
    *(("profit", "coins", figure, "url") for figure in COIN_FIGURES),
}
FILE_PLACES = {
    ("pools", "tls_ca_file"),
    ("pools", "cookie_file"),
    ("devices", "kernel"),
    ("profit", "history_file"),
    ("log",),
    ("log", "file"),
    *((*source, "file") for source in _SOURCES),
}

_SECONDS = {"ms": 0.001} | dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1.0)
_SECONDS |= dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0)
_SECONDS |= dict.fromkeys(("h", "hour", "hours"), 3600.0)
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+)\s*"
_PROXY_SCHEMES = ("socks5", "socks5h", "socks4", "http")


class KeyProblem(ValueError):
    """Raised by a check of a whole section, to name the key that is wrong."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, values: Any) -> Any:
        if isinstance(values, dict):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            values = {key: value for key, value in values.items() if key not in known or is_set(key, value)}
        return cls.expand(values)

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Spell out this section's short forms, before its keys are validated."""
        return values


def one_line(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"may not be longer than {MAX_TEXT_LENGTH} characters")
    if CONTROL_CHARACTER.search(text):
        raise ValueError(
            "must be one line with no control characters; inside double quotes, '\\' is an escape"
        )
    return text


def _secret(secret: SecretStr) -> SecretStr:
    return SecretStr(str(one_line(secret.get_secret_value())))


def _word(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return one_line(text).strip()


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def listed(value: object) -> object:
    """One value may stand where a list is expected."""
    return value if isinstance(value, list | tuple) else [value]


def short_for(key: str, model: Any, scalar: Any) -> BeforeValidator:
    """One value stands for a section that has only `key`."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str | int | float) else value,
        json_schema_input_type=model | scalar,
    )


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.strip().lower()[:100]
    if re.fullmatch(rf"(?:{_AMOUNT}[a-z]+\s*)+|{_AMOUNT}", text):
        parts = re.findall(rf"{_AMOUNT}([a-z]*)", text)
        if all(unit in _SECONDS for _, unit in parts):
            return round(sum(float(amount) * _SECONDS[unit] for amount, unit in parts), 9)
    raise ValueError("expected a time such as 15ms, 1.5s or 2m")


def format_duration(seconds: float) -> str:
    return f"{seconds * 1000:g}ms" if seconds < 1 else f"{seconds:g}s"


def time_between(low: float, high: float) -> AfterValidator:
    def check(seconds: float) -> float:
        if not low <= seconds <= high:
            limits = f"from {format_duration(low)} to {format_duration(high)}"
            raise ValueError(f"must be {limits}; a number with no unit means seconds")
        return seconds

    return AfterValidator(check)


def _celsius(value: object) -> object:
    return re.sub(r"\s*°?\s*[cC]?$", "", value[:100]) if isinstance(value, str) else value


def _percent(value: object) -> object:
    return value.strip().removesuffix("%").strip() if isinstance(value, str) else value


def _fingerprint(text: str) -> str:
    digits = re.sub(r"^sha-?256( fingerprint)?[=:]|[:\s]", "", text.strip().lower())
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise ValueError(
            "expected the certificate's SHA-256 fingerprint: 64 hex digits, with or without colons"
        )
    return digits


def _proxy(secret: SecretStr) -> SecretStr:
    text = one_line(secret.get_secret_value()).strip()
    try:
        url = urlsplit(text)
        if url.scheme in _PROXY_SCHEMES and url.hostname and url.port:
            return SecretStr(url.scheme + text[len(url.scheme) :])
    except ValueError:
        pass
    raise ValueError(f"expected scheme://[user:password@]host:port, with one of: {', '.join(_PROXY_SCHEMES)}")


def _file(path: Path) -> Path:
    one_line(str(path))
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("there is no such home folder") from None


def _scalar(*types: str) -> WithJsonSchema:
    """Editors read YAML by its usual rules, so to them text may look like a number."""
    return WithJsonSchema({"type": list(types)})


ANY_SCALAR = _scalar("string", "number", "boolean")

Text = Annotated[str, AfterValidator(one_line), ANY_SCALAR]
Word = Annotated[str, AfterValidator(_word), ANY_SCALAR]
Secret = Annotated[SecretStr, AfterValidator(_secret), ANY_SCALAR]
Duration = Annotated[
    float,
    BeforeValidator(_seconds),
    PlainSerializer(format_duration, when_used="json"),
    _scalar("string", "number"),
]
Celsius = Annotated[float, BeforeValidator(_celsius), _scalar("string", "number")]
Percent = Annotated[float, Field(ge=0, le=100), BeforeValidator(_percent), _scalar("string", "number")]
Fingerprint = Annotated[str, AfterValidator(_fingerprint)]
Host = Annotated[str, AfterValidator(lambda text: parse_host(text.strip()))]
Proxy = Annotated[SecretStr, AfterValidator(_proxy)]
File = Annotated[Path, AfterValidator(_file)]
