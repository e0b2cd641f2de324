"""Turns the flight sheet, found in the environment, into hashrig.yaml, and into api.curl for h-stats.sh."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hashrig.algorithm.registry import Registry
from hashrig.config import ApiConfig, config_from_values
from hashrig.config.address import parse_url
from hashrig.config.document import is_set
from hashrig.config.reading import parse_yaml
from hashrig.config.writing import to_yaml
from hashrig.errors import HashrigError
from hashrig.storage import write_atomically
from hashrig.text import printable

EXTRA = "Extra config arguments"
# A comma parts two URLs only after a port, since a password may hold one too.
BETWEEN_URLS = re.compile(r"[,;]?\s+|(?<=\d)[,;](?=[\w+]+://|[\w.-]+:\d+(?:[,;\s]|$))")


def plain(value: object) -> Any:
    """Without the keys that YAML leaves empty."""
    if isinstance(value, dict):
        return {k: plain(v) for k, v in value.items() if is_set(k, v)}
    return [plain(item) for item in value] if isinstance(value, list) else str(value)


def escaped(value: Any) -> Any:
    """So that no `${` of the flight sheet is taken for a reference."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    return [escaped(item) for item in value] if isinstance(value, list) else value.replace("${", "$${")


def extra_values(text: str) -> dict[str, Any]:
    values = plain(parse_yaml(text, Path(EXTRA)).plain())
    if not isinstance(values, dict) or not isinstance(values.get("pool", {}), dict):
        raise HashrigError(f"{EXTRA}: expected YAML keys and not flags, such as `heat: {{pause_above: 80}}`")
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
    urls = filter(None, BETWEEN_URLS.split(sheet["CUSTOM_URL"].strip().rstrip(",;")))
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
        write_atomically(config, to_yaml(escaped(values)).encode())
    except HashrigError as error:
        lines = (printable(line, 2000) for line in str(error).split("\n"))
        message = "error: the flight sheet was refused: " + "\n".join(lines)
        refused.write_text(message + "\n")
        sys.exit(message)


if __name__ == "__main__":
    main()
