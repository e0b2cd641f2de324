"""`hashrig profit rank`: which coin pays best on each model of card."""

import time
from collections.abc import Sequence

from hashrig.algorithm.registry import installed_plugins
from hashrig.cli.commands.profit.rank.measuring import measure
from hashrig.cli.commands.profit.rank.report import Ranking, show
from hashrig.cli.device_choice import find_devices, selected
from hashrig.cli.output import say
from hashrig.config import Config, DeviceSettings, select_devices
from hashrig.config.sections.profit import ProfitConfig
from hashrig.config.selection import select_present
from hashrig.errors import HashrigError
from hashrig.profit import ranking
from hashrig.profit.evaluation import poll_once
from hashrig.profit.history.rates import Rates
from hashrig.profit.prices.market import CoinPrice, Market
from hashrig.text import printable


def run(
    config: Config,
    profit: ProfitConfig,
    algorithms: Sequence[str],
    selectors: Sequence[str],
    seconds: float,
    remeasure: bool,
    as_json: bool,
) -> bool:
    """Returns whether any coin has a rank."""
    registry = installed_plugins()
    wanted = [registry.algorithm(name).name for name in algorithms] or list(registry.algorithms)
    market = Market(config, profit, registry)
    coins = _prices(market, wanted)
    money = market.money(time.monotonic())
    screened = [
        (model, [ranking.screen(config, coin, model.device, time.time()) for coin in coins])
        for model in ranking.card_models(_cards(config, selectors))
    ]
    rankings = [
        Ranking(model, ranking.rank(entries, model, profit, faults))
        for (model, entries), faults in zip(
            screened, measure(config, screened, seconds, remeasure), strict=True
        )
    ]
    unlisted = sorted(set(wanted) - {coin.algorithm for coin in coins})
    show(market, money, rankings, unlisted, as_json)
    return any(each.ranked for each in rankings)


def _prices(market: Market, wanted: Sequence[str]) -> list[CoinPrice]:
    """Raises HashrigError if there is none, since then nothing is worth measuring."""
    poll_once(market)
    failures = [printable(f"{feed}: {problem}", 1000) for feed, problem in market.problems.items()]
    coins = [coin for coin in market.coin_prices(time.monotonic()) if coin.algorithm in wanted]
    if not any(coin.price for coin in coins):
        reasons = dict.fromkeys([*failures, *(printable(coin.source, 1000) for coin in coins)])
        raise HashrigError(
            "\n".join(["no coin has a price", *(reasons or [f"no feed lists {', '.join(wanted)}"])])
        )
    for failure in failures:
        say(f"warning: {failure}")
    return coins


def _cards(config: Config, selectors: Sequence[str]) -> list[Rates]:
    devices = find_devices()
    chosen = select_present(config, devices) or select_devices(config, devices)
    if selectors:
        own = {device.id: settings for device, settings in chosen}
        chosen = [(device, own.get(device.id, DeviceSettings())) for device in selected(devices, selectors)]
    names = installed_plugins().algorithms
    return [
        Rates(config, device, settings, {name: settings.clocks_for(name) for name in names}, or_stock=True)
        for device, settings in chosen
    ]
