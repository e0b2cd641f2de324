"""Decides which pool a card should mine. Nothing here does I/O."""
