"""Makes the config of `profit rank` from its flags and its file."""

import re
from pathlib import Path

from hashrig.algorithm.registry import installed_plugins
from hashrig.cli.flags import DEFAULT_CONFIG
from hashrig.config import Config, ConfigError
from hashrig.config.document import Fault
from hashrig.config.loading import load_for_ranking
from hashrig.config.sections.profit import ProfitConfig
from hashrig.errors import HashrigError
from hashrig.profit import Feed
from hashrig.text import printable, suggestion

_EXAMPLE = "hashrig profit rank --feed whattomine --electricity 0.30 --currency EUR --btc-price coinbase"


def load(
    file: Path | None, feeds: list[str], flags: dict[str, str | None], small: bool
) -> tuple[Config, ProfitConfig]:
    """`flags` are by their keys in the profit section, which they replace."""
    registry = installed_plugins()
    file = file or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)
    values: dict[str, object] = {key: value for key, value in flags.items() if value is not None}
    if feeds:
        values["feeds"] = _feeds(feeds)
    elif file is None:
        raise HashrigError(f"name a feed, since none is contacted unasked, as in: {_EXAMPLE}")
    try:
        config = load_for_ranking(file, values, registry)
    except ConfigError as error:
        raise (error if file else HashrigError("\n".join(map(_about_flags, error.faults)))) from None
    if config.profit is None:
        raise HashrigError(
            f"{printable(file)} has no profit section; add one, or give flags as in: {_EXAMPLE}"
        )
    if small:
        settings = {name: dict(a.settings.small) for name, a in registry.algorithms.items() if a.settings}
        config = config.model_copy(
            update={"algorithms": config.algorithms | {n: s for n, s in settings.items() if s}}
        )
    assert config.profit
    return config, config.profit


def _feeds(texts: list[str]) -> list[dict[str, str]]:
    """A second feed of one kind gets a name of its own."""
    feeds = list(map(_feed, dict.fromkeys(texts)))
    for index, feed in enumerate(feeds):
        if earlier := sum(other["kind"] == feed["kind"] for other in feeds[:index]):
            feed["name"] = f"{feed['kind']}-{earlier + 1}"
    return feeds


def _feed(text: str) -> dict[str, str]:
    kinds = installed_plugins().collect("hashrig_feeds", Feed)
    kind, _, place = text.partition("=")
    if kind.strip().lower() not in kinds:
        kind, place = "file", text
        if re.fullmatch(r"[\w-]*", text) and not Path(text).exists():
            raise HashrigError(
                f"--feed: '{printable(text)}' is no feed and no file; {suggestion(text, kinds)}"
            )
    feed = {"kind": kind.strip().lower()}
    return feed | {"url" if "://" in place else "file": place} if place else feed


def _flag(key: object) -> str:
    return "--feed" if key == "feeds" else f"--{key}".replace("_", "-")


def _about_flags(fault: Fault) -> str:
    """With no file, the keys that a fault names are known to the operator as flags."""
    message = fault.message
    if fault.asks_for_key:
        message = re.sub(r"\b(currency|btc_price)\b", lambda key: _flag(key[0]), message)
    return f"{_flag(fault.path[1])}: {message}" if fault.path[1:] else str(fault)
