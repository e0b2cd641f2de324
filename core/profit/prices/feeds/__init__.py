"""The built-in feeds, registered like any plugin's."""

from hashrig.algorithm.hooks import hookimpl
from hashrig.profit.prices.feed import Feed
from hashrig.profit.prices.feeds import file, nicehash, whattomine, yiimp

HASHRIG_API = 1


@hookimpl
def hashrig_feeds() -> list[Feed]:
    return [whattomine.FEED, nicehash.FEED, yiimp.FEED, file.FEED]
