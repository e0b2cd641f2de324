"""The lines of YAML that would mine the best coins of a ranking."""

import re
from collections.abc import Sequence

from hashrig.config import Config
from hashrig.config.sections.profit import ProfitConfig
from hashrig.config.writing import literal_yaml
from hashrig.profit.ranking import Entry, mean_tariff

_COINS_FOR_A_MODEL = 3


def suggested_yaml(config: Config, profit: ProfitConfig, rankings: Sequence[Sequence[Entry]]) -> str:
    """Each model's best coins that pay for their power, or else its very best, and what flags gave."""
    best = [
        entry
        for ranked in rankings
        for entry in [each for each in ranked if (each.net or 0) > 0][:_COINS_FOR_A_MODEL] or ranked[:1]
    ]
    if not best:
        return ""
    new = {
        (entry.coin.algorithm, entry.name.lower()): entry for entry in reversed(best) if not entry.coin.pools
    }
    pools = [_pool(entry, profit) for entry in dict.fromkeys(best) if entry in new.values()]
    section, comments = _from_flags(config, profit), []
    if all((entry.net or 0) <= 0 for entry in best):
        comments.append(
            "No coin pays for its power just now. With idle_at_loss, the cards rest until one does."
        )
        section |= {} if profit.idle_at_loss else {"idle_at_loss": True}
    values = {key: value for key, value in (("pools", pools), ("profit", section)) if value}
    if pools:
        comments.append("Add this to your config, with your own pool and wallet in each entry:")
    else:
        comments.append(f"Your config has a pool for each of the best coins.{' Add:' if section else ''}")
    return "".join(f"# {comment}\n" for comment in comments) + (literal_yaml(values) if values else "")


def _pool(entry: Entry, profit: ProfitConfig) -> dict[str, str]:
    listing, host = entry.coin.listing, re.sub("[^a-z0-9]", "", entry.name.lower())[:40]
    pool = {
        "url": f"stratum+tcp://{host}pool.example:3333",
        "algorithm": entry.coin.algorithm,
        "user": "WALLET",
    }
    if listing.coin:
        pool["coin"] = listing.coin
    if len(profit.sources) > 1:
        pool["feed"] = listing.feed
    return pool


def _from_flags(config: Config, profit: ProfitConfig) -> dict[str, object]:
    """A value that no file gave has no origin. Files get their whole names, to suit a config anywhere."""
    written = config.source.keys["profit"].keys
    section = {key: node.plain() for key, node in written.items() if node.origin is None}
    checked = {
        "currency": profit.currency,
        "btc_price": profit.btc_price and (profit.btc_price.fixed or profit.btc_price.service),
        "electricity": mean_tariff(profit),
        "watts": profit.watts,
    }
    section |= {key: value for key, value in checked.items() if key in section}
    if "feeds" in section:
        section["feeds"] = [
            {key: str(feed.file) if key == "file" else node.plain() for key, node in given.keys.items()}
            for given, feed in zip(written["feeds"].entries, profit.feeds, strict=False)
        ]
    return section
