"""Turns the answer from a rig's address, which may be anything, into a status or a reason."""

from http import HTTPStatus
from typing import Literal

from pydantic import ValidationError

from hashrig.monitor.status.model import FORMAT, Health, Record, RunningConfig, Totals
from hashrig.text import printable

_LARGEST_NUMBER = 1e30


class NoStatus(Exception):
    """Why a rig's status is not known. It is `down` if nothing answered."""

    def __init__(self, reason: str, state: Literal["down", "unknown"] = "unknown") -> None:
        super().__init__(reason)
        self.state = state


class BriefStatus(Record):
    """The part of a `Status` that a fleet's table needs."""

    format: int
    rig: str
    version: str
    uptime: float
    config: RunningConfig
    health: Health
    totals: Totals


class _Envelope(Record):
    format: int = FORMAT
    error: str = ""


def read_answer(code: int, body: bytes, rig: str, token_sent: bool) -> BriefStatus:
    if code != HTTPStatus.OK:
        raise NoStatus(_refusal(code, _envelope(body).error, token_sent))
    try:
        brief = BriefStatus.model_validate_json(body)
    except ValidationError:
        _require_format(_envelope(body).format)
        raise NoStatus("the answer is not a hashrig status") from None
    _require_format(brief.format)
    if brief.rig != rig:
        raise NoStatus(f"another rig answers here, '{printable(brief.rig, 60)}'")
    if not _plausible(brief):
        raise NoStatus("its status holds impossible numbers")
    return brief


def _envelope(body: bytes) -> _Envelope:
    try:
        return _Envelope.model_validate_json(body)
    except ValidationError:
        return _Envelope()


def _require_format(number: int) -> None:
    if number != FORMAT:
        raise NoStatus(f"its status has format {printable(number, 20)}; upgrade hashrig here")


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
    if isinstance(value, int | float):
        return abs(value) < _LARGEST_NUMBER
    if isinstance(value, list):
        return all(map(_plausible, value))
    return not isinstance(value, Record) or all(map(_plausible, vars(value).values()))
