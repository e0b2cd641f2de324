"""Reads the flags of other miners, such as T-Rex, lolMiner, GMiner, Rigel, SRBMiner and ethminer."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from hashrig.errors import HashrigError
from hashrig.text import printable

MAX_WORDS = 2000

_CARRIED = {
    "algorithm": "-a --algorithm --algo -algo --kernel",
    "coin": "-c --coin -coin",
    "url": "-o --pool --url -P -s --server --stratum -pool -epool -pool1 -pool2 -o1 -o2",
    "port": "-n --port",
    "user": "-u --user --wallet --username -wal -wallet -ewal -wal2 -u1 -u2",
    "password": "-p --password --pass --pool-password -pass -psw -epsw -pass2 -p1 -p2",
    "userpass": "-O --userpass",
    "worker": "-w --worker --worker-name --rig-id --eth-worker -worker -eworker -worker2 -rigName",
    "proxy": "-x --proxy --socks5 --socks-proxy",
    "tls_fingerprint": "--tls-fingerprint",
    "devices": "-d --devices --device --gpu-id --cuda-devices --opencl-devices",
    "pause_above": "--temperature-limit --templimit --temp-cutoff --tstop -tstop",
    "log": "--log-file --logfile --log-path -logfile",
}
_CLOCKS = {
    "power_limit": "--pl --power-limit --gpu-plimit --oc-power-limit",
    "core_clock": "--cclk --lock-cclock --gpu-cclock --oc-lock-core-clock",
    "memory_clock": "--mclk --lock-mclock --gpu-mclock --oc-lock-memory-clock",
    "core_offset": "--coff --cclock --gpu-coffset --oc-core-clock-offset",
    "memory_offset": "--moff --mclock --gpu-moffset --oc-memory-clock-offset",
    "fan": "--fan --fan-control --gpu-fan --oc-fan-speed",
    "target_temperature": "--tfan",
}
_CARRIED_SWITCHES = {"tls": "--tls --ssl"}

_NOT_NEEDED = {
    "the dialect is detected": "--ethstratum --proto -proto --esm -esm --stratum-protocol --eth-stratum-mode",
    "hashrig tunes itself": "-i --intensity --gpu-intensity --worksize "
    "--xintensity --mode --mt -mt -mi --lhr-tune",
    "hashrig has no fee": "--donate-level --fee --dev-fee --devfee",
    "pools are retried for ever": "-r -R --retries --retry-pause --farm-retries --farm-recheck --timeout "
    "--work-timeout --response-timeout --failover-timeout --retry-time",
    "the config's api section serves the API": "--api --api-port --apiport "
    "--apihost --api-bind --api-bind-http "
    "--api-bind-telnet --api-listen --api-rig-name --http-port --http-host -mport -cdm -cdmport",
    "hashrig has its own log and display": "-l --log-interval --gpu-report-interval "
    "--display-interval --HWMON --longstats --shortstats --print-time -log -dbg",
    "the config's heat section sets that": "--temperature-start --tstart -tstart --temp-limit",
    "hashrig keeps the fans between 20 and 100%": "--tfan-min --tfan-max",
}
_SWITCHES_NOT_NEEDED = {
    "the CPU mines only where there is no GPU": "--disable-cpu --no-cpu",
    "every GPU mines, through OpenCL": "-U -G --cuda --opencl --nvidia --amd -nvidia -amd",
    "hashrig replaces a hung worker by itself": "--watchdog --no-watchdog --disable-gpu-watchdog "
    "--watchdog-disabled --watchdog-script",
    "the dialect is detected": "--nicehash --keepalive",
    "the rate is reported to pools that take it": "--report-hashrate --report-hr",
    "certificates are always checked; pin a self-signed one with --tls-fingerprint": "--no-strict-ssl",
    "hashrig has its own log and display": "-q --quiet --no-color --nocolor --no-colour --color "
    "--no-tui --log --extended-log --pec",
    "the config's api section serves the API": "--api-enable",
    "hashrig tunes itself": "--gpu-auto-tune --keepfree --4g-alloc-size",
}
_SWITCH_VALUE = re.compile(r"on|off|true|false|yes|no|exit|script|[0-9]{1,9}", re.IGNORECASE)
_TYPESET_DASHES = "\u2010\u2011\u2013\u2014\u2212"
"""Web pages turn "-" and "--" into these."""
_QUOTES = "\u2018\u2019\u201c\u201d"


def _by_flag(*tables: dict[str, str]) -> dict[str, str]:
    return {flag: meaning for table in tables for meaning, flags in table.items() for flag in flags.split()}


_KEYS = _by_flag(_CARRIED, _CLOCKS, _CARRIED_SWITCHES)
_REASONS = _by_flag(_NOT_NEEDED, _SWITCHES_NOT_NEEDED)
_SWITCHES = _by_flag(_CARRIED_SWITCHES, _SWITCHES_NOT_NEEDED).keys()


class FlagError(HashrigError):
    """The message names a flag, and never its value, which may be a password."""


@dataclass(frozen=True)
class Flag:
    name: str
    key: str
    """What it means: a key of this module's tables."""
    value: str = field(repr=False)


@dataclass
class CommandLine:
    flags: list[Flag] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """The flags that hashrig does not need, each with the reason."""
    own: list[str] = field(default_factory=list)
    """The calling command's own flags with their values, and the words that belong to no flag."""


def is_flag(word: str) -> bool:
    return bool(re.match(f"[-{_TYPESET_DASHES}]+[A-Za-z]|--.", word))


def read_flags(
    words: Sequence[str], own: Collection[str] = (), own_switches: Collection[str] = ()
) -> CommandLine:
    """`own` are the calling command's flags that take a value. Raises FlagError."""
    if len(words) > MAX_WORDS:
        raise FlagError(f"a command line may not have more than {MAX_WORDS} words")
    line, rest = CommandLine(), list(_retyped(words))
    while rest:
        if (word := rest.pop(0)) == "--" or not is_flag(word):
            line.own.append(word)
            if word == "--":
                line.own += rest
                break
            continue
        if word == "-k":  # sgminer's kernel, and XMRig's keep-alive.
            word = "--kernel" if rest and not is_flag(rest[0]) else "--keepalive"
        name, value = _recognise(word, {*own, *own_switches})
        if name in own_switches:
            line.own.append(name)
            continue
        value = _take_value(name, value, rest)
        if name in own:
            line.own += [name, value]
        elif name in _KEYS:
            line.flags.append(Flag(name, _KEYS[name], value))
        else:
            line.passed_over.append(f"{name}: {_REASONS[name]}")
    return line


def _retyped(words: Sequence[str]) -> Iterator[str]:
    """A shell does not part words at a web page's no-break spaces, nor take its typeset quotes away."""
    for word in words:
        for part in word.split("\xa0") if is_flag(word) or re.search("\xa0-", word) else [word]:
            quoted = len(part) > 1 and part[0] in _QUOTES and part[-1] in _QUOTES
            if part or not word:
                yield part[1:-1] if quoted else part


def _recognise(word: str, own: set[str]) -> tuple[str, str | None]:
    """The flag's name as the tables have it, and the value that is joined to it, if one is."""
    known = own | _KEYS.keys() | _REASONS.keys()
    written, equals, value = word.partition("=")
    bare = written.lstrip("-" + _TYPESET_DASHES).replace("_", "-")
    typeset = written[0] != "-"
    for name in (f"--{bare}", f"-{bare}") if typeset else (written.replace("_", "-"),):
        if name in known:
            return name, value if equals else None
    # As in -uWALLET. A rest of only lower-case letters is more likely a long flag with one dash.
    if word[:2] in ("-a", "-o", "-u", "-p") and (
        word[1] == "a" or not re.fullmatch(r"-[a-z]{3,}[0-9]?", written)
    ):
        return word[:2], word[2:]
    shown = re.match(r"\W*[A-Za-z][\w-]{0,30}|.{0,2}", written)
    near = get_close_matches(written, known, n=1, cutoff=0.75)
    advice = f"did you mean {near[0]}?" if near else "remove it, or see `hashrig run --help`"
    raise FlagError(f"unknown flag {printable(shown[0] if shown else '')}; {advice}")


def _take_value(name: str, joined: str | None, rest: list[str]) -> str:
    if name in _SWITCHES:
        given = joined is None and rest and _SWITCH_VALUE.fullmatch(rest[0])
        return rest.pop(0) if given else joined or "on"
    if joined is None and (not rest or rest[0] in _KEYS or rest[0] in _REASONS):
        raise FlagError(f"{name} needs a value")
    values = [rest.pop(0) if joined is None else joined]
    if name in _REASONS or _KEYS.get(name) in ("devices", "pause_above", *_CLOCKS):
        while rest and re.fullmatch(r"([-+]?[0-9]+|[*_]),?", rest[0]):  # GMiner has a word for each card.
            values[-1] = values[-1].removesuffix(",")
            values.append(rest.pop(0))
    return ",".join(values)
