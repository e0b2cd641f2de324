"""Turns the flight sheet, found in the environment, into hashrig.yaml, and into api.curl for h-stats.sh."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hashrig.algorithm.registry import Registry
from hashrig.config import ApiConfig, config_from_values
from hashrig.config.address import parse_url, split_urls
from hashrig.config.document import is_set
from hashrig.config.importers.command_line import pool_flags, rig_values
from hashrig.config.importers.miner_flags import FlagError, is_flag, read_flags
from hashrig.config.importers.script import split_words
from hashrig.config.reading import parse_yaml
from hashrig.config.writing import literal_yaml
from hashrig.errors import HashrigError
from hashrig.storage import write_atomically
from hashrig.text import printable

EXTRA = "Extra config arguments"


def plain(value: object) -> Any:
    """Without the keys that YAML leaves empty."""
    if isinstance(value, dict):
        return {k: plain(v) for k, v in value.items() if is_set(k, v)}
    return [plain(item) for item in value] if isinstance(value, list) else str(value)


def extra_values(text: str) -> dict[str, Any]:
    """A line that starts with a flag holds flags. The others are YAML."""
    lines = text.splitlines()
    flags = [line for line in lines if is_flag(line.strip())]
    yaml = "\n".join("" if line in flags else line for line in lines)
    values = plain(parse_yaml(yaml, Path(EXTRA)).plain())
    if not isinstance(values, dict) or not isinstance(values.get("pool", {}), dict):
        raise HashrigError(f"{EXTRA}: expected flags, or YAML keys such as `heat: {{pause_above: 80}}`")
    try:
        from_flags = flag_values(" ".join(flags))
    except FlagError as error:
        raise HashrigError(f"{EXTRA}: {error}") from None
    if twice := sorted(values.keys() & from_flags.keys()):
        raise HashrigError(f"{EXTRA}: both flags and YAML set `{twice[0]}`; use one of the two")
    return values | from_flags


def flag_values(text: str) -> dict[str, Any]:
    line = read_flags(split_words(text))
    if misplaced := pool_flags(line):
        raise FlagError(f"{misplaced[0].name} is about the pool, which the flight sheet's own fields give")
    if line.own:
        raise FlagError("a word belongs to no flag; YAML needs lines of its own")
    notes = [f"passed over {flag}" for flag in line.passed_over]
    values = rig_values(line, notes)
    for note in dict.fromkeys(notes):
        print(f"{EXTRA}: {note}", file=sys.stderr)
    return values


def pool(url: str, sheet: Mapping[str, str]) -> dict[str, str]:
    try:
        login = parse_url(url)
    except ValueError as error:
        raise HashrigError(f"Pool URL: {error}") from None
    if not sheet["CUSTOM_ALGO"].strip():
        raise HashrigError("Hash algorithm: choose one in the flight sheet")
    entry = {
        "url": url,
        "algorithm": sheet["CUSTOM_ALGO"],
        "user": "" if login.user else sheet["CUSTOM_TEMPLATE"].strip(),
        "password": "" if login.password is not None else sheet["CUSTOM_PASS"],
    }
    return {key: value for key, value in entry.items() if value}


def values_of(sheet: Mapping[str, str]) -> dict[str, Any]:
    extra = extra_values(sheet["CUSTOM_USER_CONFIG"])
    each, further = extra.pop("pool", {}), extra.pop("pools", [])
    urls = split_urls(sheet["CUSTOM_URL"])
    pools = [pool(url, sheet) | each for url in urls] + (further if isinstance(further, list) else [further])
    if not pools:
        raise HashrigError("Pool URL: the flight sheet has none")
    name = {"rig": sheet["WORKER_NAME"]} if sheet["WORKER_NAME"].strip() else {}
    return name | {"pools": pools, "api": {}} | extra


def curl_options(api: ApiConfig | None) -> str:
    if not api or not api.listen.port:
        raise HashrigError(f"{EXTRA}: api.listen needs a fixed port, where HiveOS reads the statistics")
    options = {"url": f"http://{api.listen.from_this_machine}/api/v1/status"}
    if api.token:
        options["header"] = "Authorization: Bearer " + re.sub(
            r'["\\]', r"\\\g<0>", api.token.get_secret_value()
        )
    return "".join(f'{name} = "{value}"\n' for name, value in options.items())


def main() -> None:
    """A refused sheet leaves no config, or the rig would go on mining for the last sheet's wallet."""
    os.chdir(sys.argv[1])
    config, curl, refused = Path("hashrig.yaml"), Path("api.curl"), Path("refused.txt")
    for file in (config, curl, refused):
        file.unlink(missing_ok=True)
    try:
        values = values_of(os.environ)
        write_atomically(curl, curl_options(config_from_values(values, Registry()).api).encode())
        write_atomically(config, literal_yaml(values).encode())
    except HashrigError as error:
        lines = (printable(line, 2000) for line in str(error).split("\n"))
        message = "error: the flight sheet was refused: " + "\n".join(lines)
        refused.write_text(message + "\n")
        sys.exit(message)


if __name__ == "__main__":
    main()
