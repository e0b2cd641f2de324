"""`hashrig config init` on a terminal: asks for a coin, a pool and a wallet, and tests the pool."""

from collections.abc import Callable

import typer

from hashrig.algorithm.registry import Registry, installed_plugins
from hashrig.cli.pool_checks import check_pools, print_report
from hashrig.config import config_from_values
from hashrig.config.address import parse_url
from hashrig.config.model import VERSION
from hashrig.config.writing import literal_yaml
from hashrig.errors import HashrigError
from hashrig.text import printable

_HEADING = "# `hashrig run` mines with this. docs/configuration.md has every key.\n"


def ask_for_config() -> str:
    """The new file's text. Raises typer.Abort on Ctrl-C."""
    registry = installed_plugins()
    print(f"The algorithms are: {printable(', '.join(sorted(registry.algorithms)), 2000)}")
    pool: dict[str, str] = {}
    while True:
        pool = _ask_for_pool(registry, pool)
        values = {"version": VERSION, "pools": [pool]}
        try:
            config = config_from_values(values, registry)
            print("Testing the pool...")
            (report,) = check_pools(config, registry, None)
        except HashrigError as error:
            print(printable(error, 1000))
            continue
        print_report(config.pools[0], report)
        if report.passed or typer.confirm("The pool failed the test. Write the config all the same?"):
            return _HEADING + literal_yaml(values)


def _ask_for_pool(registry: Registry, last: dict[str, str]) -> dict[str, str]:
    def algorithm(answer: str) -> str:
        return registry.algorithm(answer).name

    def url(answer: str) -> str:
        parse_url(answer)
        return answer

    pool = {
        "algorithm": _ask("Coin or algorithm", last.get("algorithm"), algorithm),
        "url": _ask("Pool (host:port or URL)", last.get("url"), url),
    }
    if not parse_url(pool["url"]).user:
        pool["user"] = _ask("Wallet or account (WALLET.rig1 names this rig)", last.get("user"), str)
    return pool


def _ask(question: str, default: str | None, checked: Callable[[str], str]) -> str:
    while True:
        try:
            return checked(typer.prompt(question, default).strip())
        except (HashrigError, ValueError) as error:
            print(printable(error, 1000))
