"""Turns the flags of a pool's "getting started" line into the values of a config."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from hashrig.algorithm.registry import Registry, UnknownAlgorithm
from hashrig.config.address import parse_url, split_urls, with_tls
from hashrig.config.importers import clock_flags
from hashrig.config.importers.imported import Imported
from hashrig.config.importers.miner_flags import CommandLine, Flag, FlagError
from hashrig.config.model import VERSION
from hashrig.text import printable

_RIG_KEYS = ("devices", "pause_above", "log", *clock_flags.KEYS)
_SHARED_KEYS = ("algorithm", "coin", "user", "worker", "proxy")
"""A pool that is not given one of these has that of the pool before it."""


def pool_flags(line: CommandLine) -> list[Flag]:
    return [flag for flag in line.flags if flag.key not in _RIG_KEYS]


def import_flags(line: CommandLine, registry: Registry) -> Imported:
    """The values are not yet checked. Raises HashrigError."""
    imported = Imported({"version": VERSION}, list(line.passed_over), [])
    flags = _disambiguated(pool_flags(line), imported)
    imported.values["pools"] = [_pool(keys, registry, imported) for keys in _by_pool(flags)]
    imported.values.update(rig_values(line, imported.notes))
    return imported


def rig_values(line: CommandLine, notes: list[str]) -> dict[str, Any]:
    """The sections that the flags give besides the pools."""
    values: dict[str, Any] = {}
    for flag in line.flags:
        parts = re.split(r"[,!\s]+", flag.value.strip(", "))
        if flag.key == "log":
            values["log"] = {"file": flag.value}
        elif flag.key == "pause_above":
            if not all(re.fullmatch("[0-9]{1,3}", part) for part in parts):
                raise FlagError(f"{flag.name} takes whole degrees")
            if limits := [int(part) for part in parts if int(part)]:
                values["heat"] = {"pause_above": min(limits)}
        elif flag.key == "devices" and flag.value.lower() != "all":
            if not all(re.fullmatch("[0-9]{1,2}", part) for part in parts):
                raise FlagError(f"{flag.name} takes the cards' numbers from `hashrig devices`, such as 0,2")
            values["devices"] = [*values.get("devices", []), *({"select": int(part)} for part in parts)]
            notes.append("cards are numbered by PCI address here; compare with `hashrig devices`")
    chosen = [entry["select"] for entry in values.get("devices", ())]
    if entries := clock_flags.clock_entries(
        [f for f in line.flags if f.key in clock_flags.KEYS], chosen, notes
    ):
        values["devices"] = [*values.get("devices", []), *entries]
    return values


def _disambiguated(flags: list[Flag], imported: Imported) -> list[Flag]:
    """Settles the flags that miners give different meanings, and splits those that hold several values."""
    names, keys = {flag.name for flag in flags}, {flag.key for flag in flags}
    settled = []
    for flag in flags:
        if flag.name == "-p" and "url" not in keys and re.search(r":[0-9]+$", flag.value):
            flag = replace(flag, key="url")  # lolMiner and BzMiner
        elif flag.name == "-w" and not keys & {"url", "user"}:
            flag = replace(flag, key="user")  # BzMiner
        elif flag.name == "-w" and flag.value in ("0", "1") and names & {"-s", "--server"}:
            imported.left_out.append(
                "-w: this is GMiner's watchdog; hashrig replaces a hung worker by itself"
            )
            continue
        elif flag.name == "-c" and re.search(r"\.\w+$", flag.value):
            raise FlagError("-c names another miner's config; convert it with `hashrig config import FILE`")
        if flag.key == "url":
            settled += [replace(flag, value=url) for url in split_urls(flag.value)]
        elif flag.key == "userpass":
            user, _, password = flag.value.partition(":")
            settled += [Flag(flag.name, "user", user), Flag(flag.name, "password", password)]
        else:
            settled.append(flag)
    return settled


def _by_pool(flags: Sequence[Flag]) -> list[dict[str, str]]:
    """Each pool's keys. A flag that is given once is for every pool, unless each pool has its own login."""
    places = [place for place, flag in enumerate(flags) if flag.key == "url"]
    if not places:
        named = any(flag.key in ("algorithm", "coin") for flag in flags)
        raise FlagError(f"without a config file, give {'' if named else '--algorithm and '}--pool too")
    pools: list[dict[str, str]] = [{} for _ in places]
    own_logins = sum(flag.key == "user" for flag in flags) > 1
    for key in dict.fromkeys(flag.key for flag in flags):
        given = [(place, flag) for place, flag in enumerate(flags) if flag.key == key]
        if len(given) == len(pools):
            owners = list(range(len(pools)))
        elif len(given) == 1 and (key in _SHARED_KEYS or not own_logins):
            given, owners = given * len(pools), list(range(len(pools)))
        else:
            owners = [max(sum(start < place for start in places) - 1, 0) for place, _ in given]
        for owner, (_, flag) in zip(owners, given, strict=True):
            if pools[owner].setdefault(key, flag.value) != flag.value:
                raise FlagError(
                    f"{flag.name} is given twice for one pool; give it once, or once for each pool"
                )
    for before, pool in pairwise(pools):
        pool.update({key: before[key] for key in _SHARED_KEYS if key in before and key not in pool})
    return pools


def _pool(keys: dict[str, str], registry: Registry, imported: Imported) -> dict[str, str]:
    url = keys["url"]
    if "port" in keys and not re.search(r":[0-9]+$", url):
        url += f":{keys['port']}"
    if keys.get("tls", "off").lower() not in ("off", "false", "no", "0"):
        url = with_tls(url)
    pool = {"url": url, "algorithm": _algorithm(keys, registry, imported)}
    pool |= {
        key: keys[key] for key in ("user", "worker", "password", "proxy", "tls_fingerprint") if key in keys
    }
    if "://" not in pool.get("proxy", "://"):
        pool["proxy"] = f"socks5://{pool['proxy']}"
    try:
        user = parse_url(url).user or pool.get("user", "")
    except ValueError as error:
        raise FlagError(f"--pool: {error}") from None
    if "worker" in pool and (not pool["worker"] or user.endswith(f".{pool['worker']}")):
        del pool["worker"]
    return pool


def _algorithm(keys: dict[str, str], registry: Registry, imported: Imported) -> str:
    if not (named := keys.get("algorithm") or keys.get("coin")):
        raise FlagError("without a config file, give --algorithm too")
    name = registry.algorithm(named).name
    if coin := keys.get("coin"):
        try:
            of_coin = registry.algorithm(coin).name
        except UnknownAlgorithm:
            imported.left_out.append(f"--coin: the algorithm {name} is used")
        else:
            if of_coin != name:
                raise FlagError(
                    f"the coin {printable(coin)} is mined with {of_coin}, not {name}; remove one of the two"
                )
    return name
