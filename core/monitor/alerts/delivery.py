"""Sends one message through Apprise, in a process of its own, so that a dead service holds up nothing."""

import re
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote

from pydantic import SecretStr

from hashrig.config.sections.alerts import apprise_service
from hashrig.process.calls import ChildFailed, call_once
from hashrig.redaction import redact

TIMEOUT = 45.0


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    kind: str = "info"
    """Apprise's type: info, success, warning or failure."""


def recipient_name(index: int, url: SecretStr) -> str:
    return f"notify[{index}] ({url.get_secret_value().split(':')[0]})"


async def deliver(url: SecretStr, message: Message) -> str | None:
    """Returns why it failed, or None. The reason holds no part of the URL."""
    text = url.get_secret_value()
    try:
        reason = await call_once(partial(_send, text, message), TIMEOUT)
    except (ChildFailed, OSError) as error:
        reason = f"the sender {error}"
    parts = re.split(r"[/:@?&=]", text.partition("://")[2])
    return reason and redact(reason, {text, *parts, *map(unquote, parts)})


def _send(url: str, message: Message) -> str | None:
    import apprise

    sender = apprise.Apprise(apprise_service(url))
    # A pool's words must not be able to mention everyone in a chat.
    title, body = (text.replace("@", "@\u200b") for text in (message.title, message.body))
    if result := sender.notify(body, title, message.kind, apprise.NotifyFormat.TEXT):
        return None
    return next((entry.message for entry in result.logs()), "the service did not take it")
