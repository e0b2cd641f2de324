"""Turns other miners' settings into a config."""
