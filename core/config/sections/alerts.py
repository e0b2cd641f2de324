"""The `alerts` section."""

import logging
import re
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator
from yarl import URL

from hashrig.config.document import Missing
from hashrig.config.values import Duration, KeyProblem, Secret, Section, listed, lowered, time_between

if TYPE_CHECKING:
    from apprise import NotifyBase

MAX_RECIPIENTS = 10


def apprise_service(url: str) -> "NotifyBase | None":
    """This contacts nobody. Apprise is slow to import, so a rig with no alerts does without it."""
    import apprise

    logging.getLogger("apprise").propagate = False  # Its messages may quote the URL.
    return apprise.Apprise.instantiate(url)


def _apprise_url(secret: SecretStr) -> SecretStr:
    url = secret.get_secret_value().strip()
    if re.search(r"[,;\s]\s*\w+://", url):
        raise ValueError("holds several URLs; give each its own entry in the list")
    if apprise_service(url):
        return SecretStr(url)
    if url.lower().startswith("http"):
        raise ValueError("write a webhook as json://HOST/PATH, or jsons:// for HTTPS")
    raise ValueError("Apprise does not take this URL; one for Telegram is tgram://BOT_TOKEN/CHAT_ID")


def _web_url(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    try:
        if (url := URL(text)).scheme in ("http", "https") and url.host:
            return SecretStr(text)
    except ValueError:
        pass
    raise ValueError("expected an http:// or https:// URL")


class AlertsConfig(Section):
    """Who is told of the rig's problems."""

    notify: Annotated[
        tuple[Annotated[Secret, AfterValidator(_apprise_url)], ...],
        Field(max_length=MAX_RECIPIENTS),
        BeforeValidator(listed, json_schema_input_type=list[str] | str),
    ] = ()
    """Apprise URLs, such as tgram://BOT_TOKEN/CHAT_ID. They are never logged or shown."""
    level: Annotated[Literal["warning", "critical"], BeforeValidator(lowered)] = "warning"
    """The least serious problem to tell of."""
    after: Annotated[Duration, time_between(0, 86_400)] = 60.0
    """How long a problem must last before it is told, and be gone before its end is."""
    heartbeat: Annotated[Secret, AfterValidator(_web_url)] | None = None
    """A URL that is fetched for as long as the rig mines, for a service that notices silence."""
    heartbeat_interval: Annotated[Duration, time_between(1, 86_400)] = 60.0

    @model_validator(mode="after")
    def _tells_someone(self) -> Self:
        if not (self.notify or self.heartbeat):
            raise KeyProblem("notify", Missing("is missing; alerts needs that or heartbeat"))
        return self
