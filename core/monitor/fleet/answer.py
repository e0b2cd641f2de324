"""Reads what a rig's address answered. It may be anything."""

from http import HTTPStatus
from typing import Literal

from pydantic import BaseModel, ValidationError

from hashrig.monitor.status import FORMAT, Health, Record, RunningConfig, Totals
from hashrig.text import printable

_LARGEST_NUMBER = 1e30
_NOT_A_STATUS = "the answer is not a hashrig status"


class NoStatus(Exception):
    """Why a rig's status is not known. It is `down` if nothing answered."""

    def __init__(self, reason: str, state: Literal["down", "unknown"] = "unknown") -> None:
        super().__init__(reason)
        self.state = state


class Brief(Record):
    """The part of a `Status` that a fleet's table needs."""

    rig: str
    version: str
    uptime: float
    config: RunningConfig
    health: Health
    totals: Totals


class _Envelope(Record):
    format: int | None = None
    error: str = ""


def read_answer(code: int, body: bytes, rig: str, token_sent: bool) -> Brief:
    """Raises NoStatus."""
    try:
        envelope = _Envelope.model_validate_json(body)
    except ValidationError:
        envelope = _Envelope()
    if code != HTTPStatus.OK:
        raise NoStatus(_refusal(code, envelope.error, token_sent))
    if envelope.format is None:
        raise NoStatus(_NOT_A_STATUS)
    if envelope.format != FORMAT:
        raise NoStatus(f"its status has format {printable(envelope.format, 20)}; upgrade hashrig here")
    try:
        brief = Brief.model_validate_json(body)
    except ValidationError:
        raise NoStatus(_NOT_A_STATUS) from None
    if brief.rig != rig:
        raise NoStatus(f"another rig answers here, '{printable(brief.rig, 60)}'")
    if not _plausible(brief):
        raise NoStatus("its status holds impossible numbers")
    return brief


def _refusal(code: int, error: str, token_sent: bool) -> str:
    if code == HTTPStatus.UNAUTHORIZED:
        return "it refused the token" if token_sent else "it wants a token, which its file does not call for"
    if code == HTTPStatus.MISDIRECTED_REQUEST:
        return "it does not know itself by this name; add the name to api.hosts"
    if HTTPStatus.MULTIPLE_CHOICES <= code < HTTPStatus.BAD_REQUEST:
        return f"it redirects (HTTP {code}), which is never followed"
    return f"HTTP {code}: {printable(error, 200)}" if error else f"HTTP {code}"


def _plausible(value: object) -> bool:
    """One rig's NaN or infinity must not spoil the fleet's totals."""
    if isinstance(value, BaseModel):
        return all(map(_plausible, vars(value).values()))
    if isinstance(value, list):
        return all(map(_plausible, value))
    return abs(value) < _LARGEST_NUMBER if isinstance(value, int | float) else True
