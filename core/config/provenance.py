"""Lists the values that apply to a rig, each with the file and line that set it. Secrets are hidden."""

from dataclasses import dataclass
from typing import Any

from hashrig.algorithm.registry import Registry, UnknownAlgorithm
from hashrig.config.address import parse_url
from hashrig.config.document import LOGIN_KEYS, Blank, KeyPath, Node, Origin, place
from hashrig.config.model import Config
from hashrig.config.values import HIDDEN

_SHORT_FORMS = ("select", "kind", "fixed", "service", "00:00", "pause_above")
"""The keys that one value stands for, where it takes the place of a section."""


@dataclass(frozen=True)
class ValueOrigin:
    path: KeyPath
    value: object
    origin: Origin | None
    """None for a default."""
    references: tuple[str, ...]
    """The variables and files that filled it in."""


def shown_values(config: Config, registry: Registry) -> dict[str, Any]:
    """Every value that applies, defaults included and secrets hidden."""
    values = config.model_dump(mode="json", by_alias=True, exclude_none=True)
    for name, given in config.algorithms.items():
        if settings := registry.algorithm(name).settings:
            values["algorithms"][name] = settings.model.model_validate(given).model_dump(
                mode="json", by_alias=True
            )
    for section in (values, *values["pools"], *values["devices"], values.get("api", {})):
        for key in [key for key, value in section.items() if value in ([], {})]:
            del section[key]
    for path, _ in Node.of(values).leaves():
        if (written := _written(config.source, path, registry)) and _is_secret(config, path, written):
            holder: Any = values
            for step in path[:-1]:
                holder = holder[step]
            holder[path[-1]] = HIDDEN
    return values


def value_origins(config: Config, registry: Registry) -> list[ValueOrigin]:
    lines = []
    for path, shown in Node.of(shown_values(config, registry)).leaves():
        written = _written(config.source, path, registry) or Node(None)
        lines.append(ValueOrigin(path, shown.value, written.origin, tuple(map(str, written.fillings))))
    return lines


def _is_secret(config: Config, path: KeyPath, written: Node) -> bool:
    """Besides the secret keys: whatever a file filled in, and a URL whose path may hold an API key."""
    if place(path) == ("pools", "url") and written.fillings and config.pools[int(path[1])].address.path:
        return True
    return any(filling.file for filling in written.fillings)


def _written(root: Node, path: KeyPath, registry: Registry) -> Node | None:
    """The value in the files that the value at this path of the checked config came from."""
    node: Node | None = root
    for depth, key in enumerate(path):
        if node is None:
            break
        node = _child(node, path[:depth], key, registry)
        if node and isinstance(node.value, Blank) and key not in LOGIN_KEYS:
            node = None
    if node is None and len(path) == 3 and path[0] == "pools":
        return _from_url(root.nearest(path[:2]), str(path[2]))
    if node is None and len(path) > 2 and (path[0], path[-1]) == ("profit", "interval"):
        return _written(root, ("profit", "interval"), registry)
    return node


def _child(node: Node, above: KeyPath, key: str | int, registry: Registry) -> Node | None:
    if isinstance(key, int):
        return node.entries[key] if key < len(node.entries) else None
    if not isinstance(node.value, dict):
        return node if key in _SHORT_FORMS or (above, key) == (("log",), "file") else None
    if place(above) in (("algorithms",), ("devices", "tuning")) or (
        place(above) == ("devices", "clocks") and key not in node.keys
    ):
        if above[-1] == "tuning" and not any(child.keys for child in node.keys.values()):
            return node
        return next((child for name, child in node.keys.items() if _canonical(name, registry) == key), None)
    return node.keys.get(key) or node.keys.get(key.removeprefix("0"))


def _canonical(algorithm: str, registry: Registry) -> str | None:
    try:
        return registry.algorithm(algorithm).name
    except UnknownAlgorithm:
        return None


def _from_url(pool: Node, key: str) -> Node | None:
    url = parse_url(pool.text("url"))
    given = {
        "user": url.user,
        "password": url.password is not None,
        "dialect": url.address.dialect,
        "extranonce_subscribe": url.extranonce_subscribe,
    }
    return pool.keys["url"] if given.get(key) else None
