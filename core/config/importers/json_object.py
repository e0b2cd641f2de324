"""The objects and values of another miner's JSON config."""

from collections import Counter
from typing import Any

from hashrig.config.document import KeyPath

MAX_POOLS = 200
MAX_CARDS = 64


class JsonObject:
    """A JSON object that knows which of its keys were used."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        self.values = {key.strip().lower(): value for key, value in pairs}
        self.repeated = [key for key, n in Counter(key.strip().lower() for key, _ in pairs).items() if n > 1]
        self.path: KeyPath = ()
        self.unused = dict.fromkeys(self.values, "")
        """With the reason, where one is known."""

    def take(self, *keys: str) -> Any:
        """The first of these keys that is set."""
        for key in keys:
            if self.values.get(key) not in (None, ""):
                self.unused.pop(key, None)
                return self.values[key]
        return None

    def objects(self, key: str) -> list["JsonObject"]:
        found = self.take(key) or []
        found = found if isinstance(found, list) else [found]
        if len(found) > MAX_POOLS or not all(isinstance(item, JsonObject) for item in found):
            raise ValueError(f'"{key}" must be a list of at most {MAX_POOLS} objects')
        for index, item in enumerate(found):
            item.path = (key, index)
        return found


def text_of(value: Any) -> str:
    return (
        ",".join(map(text_of, value))
        if isinstance(value, list)
        else str("" if value is None else value).strip()
    )


def is_on(value: Any) -> bool:
    return text_of(value).lower() in ("true", "yes", "1")


def per_card(value: Any) -> list[str]:
    return [part.strip() for part in text_of(value).rstrip(", ").split(",")][:MAX_CARDS]
