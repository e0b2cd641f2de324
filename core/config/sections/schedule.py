"""The entries of `schedule`: hours of the week in which to mine."""

import re
import time
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_GROUPS = {"weekdays": "mon-fri", "weekends": "sat-sun", "weekend": "sat-sun", "daily": "mon-sun"}
_DAY_MINUTES = 24 * 60
_TIME = r"([0-9]{1,2})(?:[:.]([0-9]{2}))?"
_WINDOW = re.compile(rf"([a-z, -]*?) ?(?:{_TIME}-{_TIME})?")
_SHAPE = "expected hours on the 24-hour clock, days, or both, as in '22:00-06:00' or 'mon-fri 18:00-08:00'"


@dataclass(frozen=True)
class Window:
    days: frozenset[int]
    """The days on which it starts. Monday is 0."""
    start: int
    """Minutes after midnight."""
    minutes: int
    text: str = field(compare=False)

    def holds(self, now: time.struct_time) -> bool:
        minute = now.tm_hour * 60 + now.tm_min
        return any(
            ((now.tm_wday - day) * _DAY_MINUTES + minute - self.start) % (7 * _DAY_MINUTES) < self.minutes
            for day in self.days
        )


def parse_window(value: object) -> Window:
    """Raises ValueError."""
    if not isinstance(value, str) or len(value) > 200:
        raise ValueError(_SHAPE)
    text = re.sub(r" ?[-\u2013\u2014] ?| to ", "-", " ".join(value.lower().split()))
    if not text or not (found := _WINDOW.fullmatch(text)):
        raise ValueError(_SHAPE)
    start, end = (_minute(found[2], found[3]), _minute(found[4], found[5])) if found[2] else (0, _DAY_MINUTES)
    if start == end or (start, end) == (_DAY_MINUTES, 0):
        raise ValueError("starts when it ends; write 00:00-24:00 for a whole day")
    start %= _DAY_MINUTES
    return Window(_days(found[1] or "daily"), start, (end - start) % _DAY_MINUTES or _DAY_MINUTES, text)


def _minute(hours: str, minutes: str | None) -> int:
    total = int(hours) * 60 + int(minutes or 0)
    if int(minutes or 0) > 59 or total > _DAY_MINUTES:
        raise ValueError("a time of day is from 00:00 to 24:00")
    return total


def _days(text: str) -> frozenset[int]:
    days: set[int] = set()
    for part in text.replace(",", " ").split() or [""]:
        first, dash, last = _DAY_GROUPS.get(part, part).partition("-")
        start, end = _day(first), _day(last if dash else first)
        days |= {(start + offset) % 7 for offset in range((end - start) % 7 + 1)}
    return frozenset(days)


def _day(word: str) -> int:
    for number, name in enumerate(_DAYS):
        if len(word) >= 3 and name.startswith(word):
            return number
    raise ValueError(f"the days are mon, tue, wed, thu, fri, sat and sun; {_SHAPE}")


ScheduleEntry = Annotated[
    Window,
    PlainValidator(parse_window),
    PlainSerializer(lambda window: window.text),
    WithJsonSchema({"type": "string"}),
]
