"""Merges one file's values over those that it inherits, without changing either."""

from hashrig.config.document import LOGIN_KEYS, Blank, Fault, KeyPath, Node, place
from hashrig.config.sections.clocks import FAN_KEYS
from hashrig.config.sections.device import BATCH_KEYS
from hashrig.text import printable, suggestion

AMEND = "+"
REMOVE = "remove"
MAX_ENTRIES = 1000

POOLS, DEVICES = ("pools",), ("devices",)
LISTS: dict[tuple[str, ...], tuple[str, ...]] = {
    POOLS: ("name",),
    DEVICES: ("select",),
    ("profit", "feeds"): ("name", "kind"),
    ("profit", "coins"): ("name", "coin"),
    ("pools", "reconnect_hosts"): (),
    ("api", "hosts"): (),
}
"""The lists that `key+` amends, and the keys that an entry of each is known by."""

_NEVER_MERGED = {("profit", "electricity")}
"""Sections that are replaced whole, since a mixture of two tariffs would be wrong."""
_NOTHING = Node(Blank())


def merge(inherited: Node, own: Node, faults: list[Fault], path: KeyPath = ()) -> Node:
    """What cannot be merged is left out, and added to `faults`."""
    if place(path) in LISTS and isinstance(path[-1], str):
        return _replaced(inherited, own, faults, path)
    if not isinstance(own.value, dict) or place(path) in _NEVER_MERGED:
        return own
    sets_fans = place(path)[:2] == ("devices", "clocks") and any(map(own.text, FAN_KEYS))
    values = _except(inherited, *(FAN_KEYS if sets_fans else ()))
    for key, node in sorted(own.keys.items(), key=lambda item: item[0].endswith(AMEND)):
        name = key.removesuffix(AMEND)
        if name != key and (*place(path), name) in LISTS:
            if node.entries:
                values[name] = _amended(values.get(name, _NOTHING), node, faults, (*path, name))
        elif not isinstance(node.value, Blank):
            values[key] = merge(values.get(key, _NOTHING), node, faults, (*path, key))
        elif node.value and inherited.keys:
            values.pop(key, None)
        elif key in LOGIN_KEYS or key not in values:
            values[key] = node
    return Node(values, inherited.origin if path and inherited.keys else own.origin)


def _replaced(inherited: Node, own: Node, faults: list[Fault], path: KeyPath) -> Node:
    if place(path) == POOLS and inherited.entries and not all("url" in e.keys for e in own.entries if e.keys):
        advice = "replaces the inherited pools, so each needs its url; to change one, write 'pools+:'"
        faults.append(Fault(own.origin, path, advice))
        return inherited
    entries = [merge(_NOTHING, entry, faults, (*path, i)) for i, entry in enumerate(own.entries)]
    return Node(entries, own.origin)


def _amended(inherited: Node, own: Node, faults: list[Fault], path: KeyPath) -> Node:
    kind, written = place(path), (*path[:-1], f"{path[-1]}{AMEND}")
    if len(inherited.entries) + len(own.entries) > MAX_ENTRIES:
        faults.append(Fault(own.origin, written, f"a list may not grow past {MAX_ENTRIES} entries"))
        return inherited
    kept, added = list(inherited.entries), []
    for index, entry in enumerate(own.entries):
        name, removal = _name(entry, kind), entry.text(REMOVE).lower()
        same = [i for i, old in enumerate(kept) if name and _name(old, kind) == name]
        entry = Node(_except(entry, REMOVE), entry.origin) if entry.keys else entry
        problem = None
        if removal not in ("", "false", "no", "off"):
            if removal not in ("true", "yes", "on"):
                problem = f"{REMOVE} takes true or false"
            elif same:
                kept = [old for i, old in enumerate(kept) if i not in same]
            else:
                problem = _unmatched(name, kept, kind)
        elif kind == DEVICES:
            if same := [i for i in same if _has_settings(kept[i]) and _has_settings(entry)]:
                kept[same[-1]] = merge(
                    _without_conflicts(kept[same[-1]], entry), entry, faults, (*path, same[-1])
                )
            else:
                added.append(entry)
        elif len(same) > 1:
            problem = f"several inherited entries are named '{printable(name)}'; give each its own name"
        elif same:
            if entry.keys:
                kept[same[0]] = merge(_as_section(kept[same[0]], kind), entry, faults, (*path, same[0]))
        elif kind == POOLS and entry.keys and "url" not in entry.keys:
            problem = f"{_unmatched(name, kept, kind)} (a new pool needs its url)"
        else:
            added.append(entry)
        if problem:
            faults.append(Fault(entry.origin, (*written, index), problem))
    added = [merge(_NOTHING, entry, faults, (*path, len(kept) + i)) for i, entry in enumerate(added)]
    return Node(kept + added, own.origin)


def _name(entry: Node, kind: tuple[str, ...]) -> str:
    """A pool that is one value may be a URL with a password, and has no name."""
    if isinstance(entry.value, str):
        return "" if kind == POOLS else entry.value.strip().lower()
    return next(filter(None, map(entry.text, LISTS[kind])), "").lower()


def _as_section(entry: Node, kind: tuple[str, ...]) -> Node:
    return entry if entry.keys or not LISTS[kind] else Node({LISTS[kind][-1]: entry}, entry.origin)


def _except(entry: Node, *keys: str) -> dict[str, Node]:
    return {key: node for key, node in entry.keys.items() if key not in keys}


def _has_settings(entry: Node) -> bool:
    """An entry that is only a selector picks devices, and would stop doing so if it took on settings."""
    return bool(_except(entry, "select", "optional"))


def _without_conflicts(old: Node, new: Node) -> Node:
    """The old device entry, less its batch size if `new` has one and its tuning if the algorithm differs."""
    dropped = list(BATCH_KEYS) if any(map(new.text, BATCH_KEYS)) else []
    was, now = old.text("algorithm").lower(), new.text("algorithm").lower()
    if was and now and was != now:
        dropped.append("kernel")
        if not any(node.keys for node in old.keys.get("tuning", _NOTHING).keys.values()):
            dropped.append("tuning")
    return Node(_except(old, *dropped), old.origin)


def _unmatched(name: str, inherited: list[Node], kind: tuple[str, ...]) -> str:
    key = LISTS[kind][0] if LISTS[kind] else "name"
    if not name:
        return f"needs the {key} of the inherited entry that it changes"
    names = {printable(known) for entry in inherited if (known := _name(entry, kind))}
    return f"no inherited entry has the {key} '{printable(name)}'; {suggestion(name, names)}"
