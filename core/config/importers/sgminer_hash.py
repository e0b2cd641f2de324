"""Decides which hash a pool in another miner's JSON config uses. Where that is in doubt, it says why."""

import re
from collections.abc import Sequence

from hashrig.algorithm.registry import Registry, UnknownAlgorithm
from hashrig.config.importers.json_object import JsonObject, is_on, per_card, text_of
from hashrig.text import printable

SCRYPT = "scrypt"
_CGMINER_DEFAULT = "sha256d"
_CGMINER_KERNELS = ("diablo", "diakgcn", "phatk", "poclbm")
_USUAL_NFACTOR = "10"

_NAME_KEY = re.compile(r"(pool-|profile-)?(algorithm|algo|kernel)")
_NFACTOR_KEY = re.compile(r"(pool-|profile-)?n-?factor")
_SCRYPT_VARIANT_KEY = re.compile(r"(?!neoscrypt$)(.+scrypt.*|scrypt.+)|nf-?(min|max)|start-?time|param-[nrp]")
_SCRYPT_ONLY_KEY = re.compile(rf"thread-concurrency|lookup-gap|shaders|{_NFACTOR_KEY.pattern}")
_HIDES_THE_HASH = re.compile(
    r"includes?|config|(pool-|set-)?goal|kernelfile|threads|cpu-\w+|api-bind|statsavg"
)
"""Keys that leave the hash to another file, or that belong to a miner whose default is not cgminer's."""
_PLAIN_SWITCH = re.compile(
    r"(api|auto|no|disable|show|log|gpu|temp|usb|extranonce|avalon\d*|bitmain|bflsc|hfa|icarus)-.+|(load-)?balance"
    r"|round-robin|failover-only|fix-protocol|net-delay|submit-stale|remove-disabled|per-device-stats|text-only"
    r"|(real-)?quiet|verbose|debug|protocol-dump|compact|syslog|worktime|widescreen|lowmem|incognito|more-notices"
)
"""cgminer's switches that choose no hash. Its forks each add one that does, under any name."""


class UncertainHash(Exception):
    """The message says why the pool is left out."""


def pool_algorithm(
    scopes: Sequence[JsonObject], registry: Registry, fallback: str | None, missing_profile: str = ""
) -> tuple[str, str | None]:
    """The algorithm's name, and a note if it was assumed. `scopes` run from the pool to the top level."""
    if missing_profile and not _named_in(scopes[0], registry) and not fallback:
        raise UncertainHash(
            f"its profile '{printable(missing_profile)}' is not in this file; give --algorithm"
        )
    named = next(filter(None, (_named_in(scope, registry) for scope in scopes)), [])
    if len(named) > 1:
        raise UncertainHash(f"it is given several hashes: {printable(', '.join(named))}")
    name, note = (named[0], None) if named else (fallback, None) if fallback else _assumed(scopes)
    if name == SCRYPT:
        _require_plain_scrypt(scopes)
    return name, note


def _named_in(scope: JsonObject, registry: Registry) -> list[str]:
    """The algorithms that one object names, in a value or by a switch such as `"scrypt": true`."""
    names = [
        name
        for key in filter(_NAME_KEY.fullmatch, scope.values)
        for name in per_card(scope.take(key))
        if name and name.lower() not in _CGMINER_KERNELS
    ]
    switches = [key for key, value in scope.values.items() if is_on(value) and _known(key, registry)]
    names += [key for key in switches if scope.take(key)]
    if not names and (coin := text_of(scope.take("coin"))):
        names.append(coin)
    return list(dict.fromkeys(_known(name, registry) or name for name in names))


def _known(name: str, registry: Registry) -> str | None:
    try:
        return registry.algorithm(name).name
    except UnknownAlgorithm:
        return None


def _assumed(scopes: Sequence[JsonObject]) -> tuple[str, str | None]:
    given = [(key, value) for scope in scopes for key, value in scope.values.items() if _is_given(value)]
    for key, value in given:
        switch = text_of(value).lower() in ("true", "yes") and not _PLAIN_SWITCH.fullmatch(key)
        if switch or _HIDES_THE_HASH.fullmatch(key):
            raise UncertainHash(
                f"it names no algorithm, and '{printable(key, 40)}' may imply another; give --algorithm"
            )
    if any(_NAME_KEY.fullmatch(key) for key, _ in given):
        return _CGMINER_DEFAULT, None
    if any(_SCRYPT_ONLY_KEY.fullmatch(key) for key, _ in given):
        name, whose = SCRYPT, "sgminer"
    else:
        name, whose = _CGMINER_DEFAULT, "cgminer"
    return name, f"pools that name no algorithm got {whose}'s, {name}; --algorithm gives another"


def _require_plain_scrypt(scopes: Sequence[JsonObject]) -> None:
    factors = [
        text_of(scope.take(key)) for scope in scopes for key in filter(_NFACTOR_KEY.fullmatch, scope.values)
    ]
    if (factor := next(filter(None, factors), _USUAL_NFACTOR)) != _USUAL_NFACTOR:
        raise UncertainHash(
            f"nfactor {printable(factor, 20)} makes it another algorithm; scrypt has nfactor {_USUAL_NFACTOR}"
        )
    for scope in scopes:
        for key, value in scope.values.items():
            if _SCRYPT_VARIANT_KEY.fullmatch(key) and _is_given(value):
                raise UncertainHash(f"'{printable(key, 40)}' makes it another algorithm than scrypt")


def _is_given(value: object) -> bool:
    """Miners write out their unused settings as 0 or false."""
    return any(part.lower() not in ("", "0", "false", "no") for part in per_card(value))
