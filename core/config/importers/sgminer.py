"""Turns the JSON config of sgminer or cgminer into ours, and accounts for every key that is not carried."""

import json
import re
from pathlib import Path
from typing import Any

from hashrig.algorithm.registry import Registry
from hashrig.config.address import with_tls
from hashrig.config.document import ConfigError, Origin, spell
from hashrig.config.importers.imported import Imported
from hashrig.config.importers.json_object import MAX_POOLS, JsonObject, is_on, per_card, text_of
from hashrig.config.importers.sgminer_hash import SCRYPT, UncertainHash, pool_algorithm
from hashrig.config.loading import config_from_values
from hashrig.config.model import VERSION
from hashrig.config.reading import read_text
from hashrig.text import printable

_BATCH_KEYS = {"rawintensity": "batch_size", "xintensity": "xintensity", "intensity": "intensity"}
"""Of these, sgminer uses the first that is set."""
_CARD_KEYS = {**_BATCH_KEYS, "worksize": "worksize", "thread-concurrency": "thread_concurrency"}
_LOOKUP_GAP = "lookup_gap"
_REASONS = {
    r"gpu-(engine|memclock|memdiff|vddc|powertune|fan)|auto-(fan|gpu)|temp-(target|overheat|hysteresis)": (
        "clocks and fans go under devices: clocks (see docs/clocks.md); hashrig sets no voltage"
    ),
    r"load-balance|balance|round-robin|rotate|quota": "pools are used in order of priority",
    r"includes?|config": "import that file by itself",
    r"lookup-gap": "only scrypt has one here",
    r"gpu-platform": "every platform is used; choose cards under devices",
}


def _left_out(owner: JsonObject) -> list[str]:
    lines = [f"{spell((*owner.path, key))}: given twice; the last is used" for key in owner.repeated]
    for key, reason in owner.unused.items():
        reason = reason or next((why for keys, why in _REASONS.items() if re.fullmatch(keys, key)), "")
        lines.append(f"{spell((*owner.path, key))}: {reason or 'not carried over'}")
    return lines


def import_config(
    file: Path, registry: Registry, algorithm: str | None = None, text: str | None = None
) -> Imported:
    """`algorithm` is for the pools that name none, and `text` saves reading the file. Raises ConfigError."""
    try:
        root = json.loads(
            read_text(file) if text is None else text,
            object_pairs_hook=JsonObject,
            parse_int=str,
            parse_float=str,
        )
        if not isinstance(root, JsonObject):
            raise ValueError('expected a JSON object with "pools"')
        return _Importer(root, registry, algorithm and registry.algorithm(algorithm).name).run()
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise ConfigError(f"{printable(file)}: the file is empty") from None
        advice = "JSON has no comments, ``` lines, lone backslashes or comma before a closing bracket"
        raise ConfigError(f"{Origin(file, error.lineno)}: not valid JSON: {error.msg} ({advice})") from None
    except RecursionError:
        raise ConfigError(f"{printable(file)}: nested too deeply") from None
    except ValueError as error:
        raise ConfigError(f"{printable(file)}: {error}") from None


def _card_setting(key: str, value: int | str) -> dict[str, Any]:
    return {"tuning": {SCRYPT: {key: value}}} if key == _LOOKUP_GAP else {key: value}


class _Importer:
    def __init__(self, root: JsonObject, registry: Registry, algorithm: str | None) -> None:
        self._root, self._registry, self._algorithm = root, registry, algorithm
        self._profiles = root.objects("profiles")
        self._values: dict[str, Any] = {"version": VERSION, "pools": []}
        self._dropped: list[str] = []
        self._notes: list[str] = []

    def run(self) -> Imported:
        entries = self._root.objects("pools") + ([self._root] if "url" in self._root.values else [])
        kept = [entry for entry in sorted(entries, key=self._priority) if self._add_pool(entry)]
        if not kept:
            raise ValueError("\n".join(["no pool could be imported", *self._dropped]))
        self._add_cards(kept)
        self._add_heat()
        owners = dict.fromkeys([*kept, *self._profiles, self._root])
        left_out = self._dropped + [line for owner in owners for line in _left_out(owner)]
        return Imported(self._values, left_out, list(dict.fromkeys(self._notes)))

    @staticmethod
    def _priority(pool: JsonObject) -> int:
        given = text_of(pool.take("priority"))
        return (
            int(given) if re.fullmatch("[0-9]{1,9}", given) else int(pool.path[1] if pool.path else MAX_POOLS)
        )

    def _scopes(self, pool: JsonObject) -> list[JsonObject]:
        """Where a pool's settings come from: itself, its profile, the default profile, the top level."""
        names = [pool.take("profile", "pool-profile"), self._root.take("default-profile")]
        profiles = [profile for name in names if name for profile in self._profiles_named(text_of(name))]
        return [pool, *profiles, self._root]

    def _profiles_named(self, name: str) -> list[JsonObject]:
        return [
            p for p in self._profiles if name in (text_of(p.take("name", "profile-name")), str(p.path[1]))
        ]

    def _setting(self, pool: JsonObject, *keys: str) -> Any:
        found = (scope.take(*keys) for scope in self._scopes(pool))
        return next((value for value in found if value is not None), None)

    def _fault(self, **sections: Any) -> str | None:
        try:
            config_from_values({**self._values, **sections}, self._registry)
        except ConfigError as error:
            return re.sub(r"^\w+(\[\d+\])?\.", "", str(error).partition("\n")[0])
        return None

    def _add_pool(self, entry: JsonObject) -> bool:
        if text_of(entry.take("state")).lower() in ("disabled", "hidden"):
            fault: str | None = "it is disabled"
        else:
            try:
                pool = self._pool(entry)
                fault = self._fault(pools=[pool])
            except UncertainHash as doubt:
                fault = str(doubt)
        if fault:
            self._dropped.append(f"{spell(entry.path) or 'url'}: {fault}")
            return False
        pool["algorithm"] = self._registry.algorithm(pool["algorithm"]).name
        if pool["url"].lower().startswith("http") and "payout_address" not in pool:
            self._notes.append(
                "an http:// url means getwork; if that pool speaks Stratum, write stratum+tcp://"
            )
        self._values["pools"].append(pool)
        return True

    def _pool(self, entry: JsonObject) -> dict[str, Any]:
        url = text_of(entry.take("url")) or text_of(entry.values.get("quota")).partition(";")[2]
        proxy = None
        if found := re.fullmatch(r"(socks4a?|socks5h?|http0?):(?://)?([^|]+)\|(.+)", url):
            proxy, url = f"{found[1].rstrip('a0')}://{found[2]}", found[3]
        elif socks := text_of(self._root.take("socks-proxy")):
            proxy = socks if "://" in socks else f"socks5://{socks}"
        if is_on(entry.take("tls")):
            url = with_tls(url)
        user, colon, password = text_of(entry.take("userpass")).partition(":")
        subscribe = is_on(self._setting(entry, "extranonce-subscribe"))
        pool = {
            "url": url,
            "algorithm": self._pool_algorithm(entry),
            "user": entry.take("user") or user or None,
            "password": entry.take("pass", "password") or (password if colon else None),
            "name": entry.take("name", "poolname"),
            "proxy": proxy,
            "extranonce_subscribe": (subscribe and not is_on(self._setting(entry, "no-extranonce"))) or None,
            "suggest_difficulty": self._setting(entry, "suggest-diff"),
        }
        if entry.values.get("pass") == "":
            pool["password"] = entry.unused.pop("pass", "")
        if url.lower().startswith("http"):
            pool["payout_address"] = self._setting(entry, "btc-address", "coinbase-addr")
        return {key: value for key, value in pool.items() if value is not None}

    def _pool_algorithm(self, pool: JsonObject) -> str:
        """Raises UncertainHash."""
        profile = text_of(pool.take("profile", "pool-profile") or self._root.take("default-profile"))
        missing = "" if self._profiles_named(profile) else profile
        name, note = pool_algorithm(self._scopes(pool), self._registry, self._algorithm, missing)
        self._notes += filter(None, [note])
        return name

    def _add_cards(self, pools: list[JsonObject]) -> None:
        picked = self._picked_cards()
        cards: dict[int | str, dict[str, Any]] = {}
        keys = {theirs: (ours, pools) for theirs, ours in _CARD_KEYS.items()}
        pairs = zip(pools, self._values["pools"], strict=True)
        if scrypt_pools := [pool for pool, made in pairs if made["algorithm"] == SCRYPT]:
            keys["lookup-gap"] = _LOOKUP_GAP, scrypt_pools
        for theirs, (ours, concerned) in keys.items():
            given = {tuple(per_card(self._setting(pool, theirs))) for pool in concerned}
            if len(given) > 1:
                self._dropped.append(f"{theirs}: it differs between the pools, and here it belongs to a card")
                continue
            values = given.pop()
            targets: list[int | str] = ["all"] if len(set(values)) == 1 else list(range(len(values)))
            for card, value in zip(targets, values, strict=False):
                if value.lower() in ("", "0", "d") or (picked and card not in ("all", *picked)):
                    continue
                taken = {*cards.get(card, {}), *cards.get("all", {})} & {*_BATCH_KEYS.values()}
                fault = self._fault(devices=[{"select": card, **_card_setting(ours, value)}])
                if theirs in _BATCH_KEYS and taken:
                    fault = f"{min(taken)} sizes the batch already"
                if fault or not value.isdigit():
                    self._dropped.append(f"{theirs}: {fault or 'expected a whole number'}")
                else:
                    cards.setdefault(card, {}).update(_card_setting(ours, int(value)))
        if cards:
            self._notes.append("card settings were made for another miner's kernels; try without them too")
        if picked or cards.keys() - {"all"}:
            self._notes.append("cards are numbered by PCI address here; compare with `hashrig devices`")
        if entries := [{"select": card} for card in picked] + [{"select": c, **s} for c, s in cards.items()]:
            self._values["devices"] = entries

    def _picked_cards(self) -> list[int]:
        given = per_card(self._root.take("device", "devices"))
        spans = [re.fullmatch(r"([0-9]{1,2})(?:-([0-9]{1,2}))?", part) for part in given]
        if not all(spans):
            if given not in ([""], ["all"]):
                self._dropped.append("device: expected numbers such as 0,2-3")
            return []
        return sorted({n for s in spans if s for n in range(int(s[1]), int(s[2] or s[1]) + 1)})

    def _add_heat(self) -> None:
        if limits := [value for value in per_card(self._root.take("temp-cutoff")) if value]:
            faults = [self._fault(heat={"pause_above": value}) for value in limits]
            if any(faults) or not all(value.isdigit() for value in limits):
                self._dropped.append(f"temp-cutoff: {next(filter(None, faults), 'expected whole degrees')}")
                return
            self._values["heat"] = {"pause_above": min(map(int, limits))}
            if len(set(limits)) > 1:
                self._notes.append("the lowest temp-cutoff now applies to every card")
