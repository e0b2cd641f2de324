"""Chooses each card's pool by profit. A feed plugin needs only the names here."""

from hashrig.profit.prices.feed import Feed, FeedError, Quote, positive

__all__ = ["Feed", "FeedError", "Quote", "positive"]
