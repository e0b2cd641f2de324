"""Fetches prices, and decides which of them to believe."""
