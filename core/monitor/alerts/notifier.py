"""Tells each recipient how the problems differ from what it was last told."""

import contextlib
import hashlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, Self

import structlog
from pydantic import BaseModel, SecretStr, ValidationError

from hashrig import storage
from hashrig.config.sections.alerts import AlertsConfig
from hashrig.monitor.alerts.delivery import Message, deliver, recipient_name
from hashrig.monitor.alerts.episodes import Alarm, Episodes
from hashrig.tasks import Background, in_thread_within
from hashrig.text import counted

BURST, PERIOD = 10, 600.0
"""A recipient gets this many messages at once, and then one in each period. Changes wait and go together."""
FIRST_RETRY, LAST_RETRY = 15.0, 900.0
_MOST_LINES = 20
_DISK_TIMEOUT = 5.0

log = structlog.get_logger()


class _Told(BaseModel):
    """It is stored, so that a restart neither repeats a problem nor forgets to tell of its end."""

    version: Literal[1] = 1
    by_recipient: dict[str, dict[str, Alarm]] = {}


@dataclass
class _Recipient:
    told: dict[str, Alarm] = field(default_factory=dict)
    sending: bool = False
    allowance_used_until: float = -math.inf
    retry_at: float = -math.inf
    retry_wait: float = 0.0
    failure: str = ""

    def may_be_told(self, now: float) -> bool:
        return not self.sending and now >= max(
            self.retry_at, self.allowance_used_until - (BURST - 1) * PERIOD
        )


class Notifier:
    def __init__(self, name: str, told: _Told, now: float) -> None:
        self.sending = Background()
        self._name = name
        self._recipients = {key: _Recipient(alarms) for key, alarms in told.by_recipient.items()}
        self._episodes = Episodes({k: a for each in told.by_recipient.values() for k, a in each.items()}, now)

    @classmethod
    async def open(cls, name: str, now: float) -> Self:
        """`name` heads each message, and says whose stored problems these are."""
        told = _Told()
        with contextlib.suppress(OSError, ValidationError):
            told = _Told.model_validate_json(
                await in_thread_within(lambda: _file(name).read_bytes(), _DISK_TIMEOUT)
            )
        return cls(name, told, now)

    @property
    def failures(self) -> list[str]:
        return [recipient.failure for recipient in self._recipients.values() if recipient.failure]

    def update(
        self,
        config: AlertsConfig,
        present: Mapping[str, Alarm],
        now: float,
        unknown: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """Call it every few seconds. It only starts the sending."""
        serious = {key: alarm for key, alarm in present.items() if alarm.level in (config.level, "critical")}
        begun = self._episodes.update(serious, now, config.after, unknown)
        keys = [_digest(url.get_secret_value()) for url in config.notify]
        self._recipients = {key: self._recipients.get(key) or _Recipient() for key in keys}
        for index, (key, url) in enumerate(zip(keys, config.notify, strict=True)):
            recipient = self._recipients[key]
            if recipient.told.keys() != begun.keys() and recipient.may_be_told(now):
                recipient.sending = True
                self.sending.start(self._tell(recipient, recipient_name(index, url), url, begun, now))

    async def _tell(
        self, recipient: _Recipient, label: str, url: SecretStr, begun: dict[str, Alarm], now: float
    ) -> None:
        message = compose(self._name, recipient.told, begun)
        if reason := await deliver(url, message):
            if not recipient.retry_wait:
                log.warning("an alert was not sent; it is tried again", to=label, reason=reason)
            recipient.retry_wait = min(2 * recipient.retry_wait or FIRST_RETRY, LAST_RETRY)
            recipient.retry_at, recipient.failure = now + recipient.retry_wait, f"{label} fails: {reason}"
        else:
            recipient.told, recipient.retry_wait, recipient.failure = begun, 0.0, ""
            recipient.allowance_used_until = max(recipient.allowance_used_until, now) + PERIOD
            told = _Told(by_recipient={key: each.told for key, each in self._recipients.items()})
            with contextlib.suppress(OSError):
                await in_thread_within(partial(_store, self._name, told), _DISK_TIMEOUT)
            log.info("alert sent", to=label, title=message.title)
        recipient.sending = False


def compose(name: str, told: Mapping[str, Alarm], begun: Mapping[str, Alarm]) -> Message:
    new = sorted(alarm for key, alarm in begun.items() if key not in told)
    ended = [alarm for key, alarm in told.items() if key not in begun]
    lines = [*(f"{a.level.capitalize()}: {a.text}" for a in new), *(f"Ended: {a.text}" for a in ended)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more"]
    parts = [
        counted(len(new), "new problem") * bool(new),
        f"{counted(len(ended), 'problem')} ended" * bool(ended),
        f"{len(begun) - len(new)} still open" * (len(begun) > len(new)),
    ]
    kind = "success" if not new else "failure" if new[0].level == "critical" else "warning"
    return Message(f"hashrig {name}: {', '.join(filter(None, parts))}", "\n".join(lines), kind)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _file(name: str) -> Path:
    return storage.state_dir("alerts") / f"{_digest(name)}.json"


def _store(name: str, told: _Told) -> None:
    storage.write_atomically(_file(name), told.model_dump_json().encode())
